"""The car's side of a race, when the AI reaches it only over the CAN bus."""

from fsai_sim.inputs.optional_readings import Fix
from fsai_sim.sim.can.pcan_gps import gps_frames, imu_frames
from fsai_sim.sim.can.vcu_end import VcuEnd
from fsai_sim.sim.can.vcu_frames import vcu_frames
from fsai_sim.sim.can.waits import WaitLog
from fsai_sim.sim.car.axle_drive import AxleRequest
from fsai_sim.sim.car.world import World
from fsai_sim.sim.events.timeline import NO_EVENTS, Timeline
from fsai_sim.sim.sensors.delay import Delayed, Stamped
from fsai_sim.sim.sensors.disturbed_motion import motion_sensors_of
from fsai_sim.sim.sensors.gnss import Gnss
from fsai_sim.sim.sensors.heading import HeadingNoise
from fsai_sim.sim.setup import RaceSetup
from fsai_sim.support.clock import TICK_S, Schedule
from fsai_sim.support.random_streams import random_stream
from fsai_sim.vehicle.can.bus import Frame
from fsai_sim.vehicle.command import Command


class CanWorld(World):
    def __init__(
        self, race: RaceSetup, auto_start: bool = True, timeline: Timeline = NO_EVENTS
    ) -> None:
        super().__init__(race, auto_start, timeline=timeline)
        config = race.config
        self.vcu_end = VcuEnd(self.car, config.can.timeout_s, timeline)
        # The command is the requests in the AI's frames. Its handshake is never late or frozen.
        self._requests, self._link = self._link, None
        self.waited_s = TICK_S  # since the last tick, as far as that counts against the AI
        # With the same scale error and bias as the sensors that are published on topics.
        self._motion = motion_sensors_of(race, timeline)
        self._headings = Delayed[Stamped](Schedule(1), timeline, "imu")
        self._heading_noise = HeadingNoise(config)
        # The PCAN-GPS is always fitted. Its fixes are those of the optional sensor, draw for draw.
        self._gnss = Gnss(config.sensors.gnss, random_stream(config.seed, "gnss"))
        self._fixes: Delayed[Fix] = Delayed(config.sensors.gnss.schedule, timeline, "gnss")
        self._waits = WaitLog(self.vcu_end, config, auto_start)

    def send(self, command: Command) -> bool:
        """Only frames drive this car."""
        return command.is_finite()

    def frames(self) -> list[Frame]:
        """The car's, at this tick. Call it once."""
        if self.timeline.changed_at != self._followed:
            self._follow_events()
        car = self.car.state
        _, _, imu, wheels = self._motion.measure(car)
        heading = Stamped(car.tick, car.yaw + self._heading_noise.at(car.tick))
        arrived = self._headings.pass_on(car.tick, heading)
        frames = list(imu_frames(imu, arrived[-1].value)) if arrived else []
        if car.tick >= self._fixes.next_capture:
            self._fixes.capture(car.tick, self._gnss.measure(car))
        for fix in self._fixes.deliver(car.tick):
            frames += gps_frames(fix)
        frames += vcu_frames(self.vcu_end, self._now.vehicle, wheels.rpm, wheels.pulse_counts)
        return frames

    def _follow_events(self) -> None:
        super()._follow_events()
        self._motion.adjust(self._now.sensors.motion, self._now.vehicle)
        self._gnss.adjust(self._now.sensors.gnss)

    def _before_tick(self) -> None:
        end = self.vcu_end
        end.apply(self.waited_s)
        if link := self._requests:
            axles, tick = end.axles, self.car.tick
            link.pass_on(tick, Stamped(tick, (axles.requests, axles.steering_angle)))
            if link.newest:
                axles.requests, axles.steering_angle = link.newest.value
        if self._auto_stop and self.chequered_flag:
            end.axles.requests = AxleRequest(brake=1.0), AxleRequest(brake=1.0)
        self._waits.step(self.chequered_flag)
        super()._before_tick()

    def _may_select_mission(self) -> bool:
        """In READY a silent AI is a fault, so the marshal waits for it, as a team would."""
        return super()._may_select_mission() and not self.vcu_end.comms.late
