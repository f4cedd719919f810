"""The car's side of a race, when the AI reaches it only over the CAN bus."""

from fsai_sim.inputs.optional_readings import Fix
from fsai_sim.sim.can.pcan_gps import gps_frames, imu_frames
from fsai_sim.sim.can.vcu_end import VcuEnd
from fsai_sim.sim.can.vcu_frames import vcu_frames
from fsai_sim.sim.can.waits import WaitLog
from fsai_sim.sim.car.axle_drive import AxleRequest
from fsai_sim.sim.car.world import World
from fsai_sim.sim.sensors.delay import Delayed
from fsai_sim.sim.sensors.gnss import Gnss
from fsai_sim.sim.sensors.heading import HeadingNoise
from fsai_sim.sim.sensors.motion import MotionSensors
from fsai_sim.sim.setup import RaceSetup, wheel_model_of
from fsai_sim.support.clock import TICK_S
from fsai_sim.support.random_streams import random_stream
from fsai_sim.vehicle.can.bus import Frame
from fsai_sim.vehicle.command import Command


class CanWorld(World):
    def __init__(self, race: RaceSetup, auto_start: bool = True) -> None:
        super().__init__(race, auto_start)
        config = race.config
        self._vehicle = race.actual_vehicle
        self.vcu_end = VcuEnd(self.car, config.can.timeout_s)
        self.waited_s = TICK_S  # since the last tick, as far as that counts against the AI
        # With the same scale error and bias as the sensors that are published on topics.
        rng, wheels = random_stream(config.seed, "motion"), wheel_model_of(race)
        self._motion = MotionSensors(config.sensors.motion, self._vehicle, rng, wheels)
        self._heading_noise = HeadingNoise(config)
        # The PCAN-GPS is always fitted. Its fixes are those of the optional sensor, draw for draw.
        self._gnss = Gnss(config.sensors.gnss, random_stream(config.seed, "gnss"))
        self._fixes: Delayed[Fix] = Delayed(config.sensors.gnss.schedule)
        self._waits = WaitLog(self.vcu_end, config, auto_start)

    def send(self, command: Command) -> bool:
        """Only frames drive this car."""
        return command.is_finite()

    def frames(self) -> list[Frame]:
        """The car's, at this tick. Call it once."""
        car = self.car.state
        _, _, imu, wheels = self._motion.measure(car)
        frames = list(imu_frames(imu, car.yaw + self._heading_noise.at(car.tick)))
        if car.tick >= self._fixes.next_capture:
            self._fixes.capture(car.tick, self._gnss.measure(car))
        for fix in self._fixes.deliver(car.tick):
            frames += gps_frames(fix)
        frames += vcu_frames(self.vcu_end, self._vehicle, wheels.rpm, wheels.pulse_counts)
        return frames

    def _before_tick(self) -> None:
        end = self.vcu_end
        end.apply(self.waited_s)
        if self._auto_stop and self.chequered_flag:
            end.axles.requests = AxleRequest(brake=1.0), AxleRequest(brake=1.0)
        self._waits.step(self.chequered_flag)
        super()._before_tick()

    def _may_select_mission(self) -> bool:
        """In READY a silent AI is a fault, so the marshal waits for it, as a team would."""
        return super()._may_select_mission() and not self.vcu_end.comms.late
