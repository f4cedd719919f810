"""The car's side of a race, when the AI reaches it only over the CAN bus."""

import logging

from fsai_sim.race.entry import Race
from fsai_sim.race.world import World
from fsai_sim.sensors.delay import Delayed
from fsai_sim.sensors.gnss import Gnss
from fsai_sim.sensors.pcan_gps import gps_frames, imu_frames
from fsai_sim.support.clock import TICK_S, TICKS_PER_SECOND
from fsai_sim.support.random_streams import random_stream
from fsai_sim.vehicle.axle_drive import AxleRequest
from fsai_sim.vehicle.can.bus import Frame
from fsai_sim.vehicle.can.comms import HANDSHAKE
from fsai_sim.vehicle.can.frames import label
from fsai_sim.vehicle.can.vcu_end import VcuEnd
from fsai_sim.vehicle.can.vcu_frames import vcu_frames
from fsai_sim.vehicle.command import Command
from fsai_sim.vehicle.state import CarState
from fsai_sim.vehicle.vcu import State

_PATIENCE_TICKS = 2 * TICKS_PER_SECOND  # before it says what the car is waiting for
_log = logging.getLogger(__name__)


class CanWorld(World):
    def __init__(self, race: Race, auto_start: bool = True) -> None:
        super().__init__(race, auto_start)
        config = self._config = race.config
        self._vehicle = race.actual_vehicle
        self.vcu_end = VcuEnd(self.car, config.can.timeout_s)
        self.waited_s = TICK_S  # since the last tick, as far as that counts against the AI
        self._motion = race.motion_sensors()
        # The PCAN-GPS is always fitted. Its fixes are those of the optional sensor, draw for draw.
        gnss = Gnss(config.sensors.gnss, random_stream(config.seed, "gnss"))
        self._gnss = Delayed(config.sensors.gnss.schedule, gnss.measure)
        self._obstacle, self._obstacle_ticks = "", 0

    def send(self, command: Command) -> None:
        """Only frames drive this car."""

    def frames(self) -> list[Frame]:
        """The car's, at this tick. Call it once."""
        car = self.car.state
        _, _, imu, wheels = self._motion.measure(car)
        frames = list(imu_frames(imu, car.yaw))
        fix = self._gnss.step(car)
        if fix and fix.tick + self._config.sensors.gnss.schedule.delay == car.tick:
            frames += gps_frames(fix)
        frames += vcu_frames(self.vcu_end, self._vehicle, wheels.rpm, wheels.pulse_counts)
        return frames

    def step(self) -> CarState:
        end = self.vcu_end
        end.apply(self.waited_s)
        if self._auto_stop and self.chequered_flag:
            end.axles.requests = AxleRequest(brake=1.0), AxleRequest(brake=1.0)
        self._tell_of_obstacle()
        return super().step()

    def _may_select_mission(self) -> bool:
        """In READY a silent AI is a fault, so the marshal waits for it, as a team would."""
        return super()._may_select_mission() and not self.vcu_end.comms.late

    def _tell_of_obstacle(self) -> None:
        obstacle = self._find_obstacle()
        self._obstacle_ticks = self._obstacle_ticks + 1 if obstacle == self._obstacle else 0
        self._obstacle = obstacle
        if obstacle and self._obstacle_ticks == _PATIENCE_TICKS:
            _log.warning("%s", obstacle)

    def _find_obstacle(self) -> str:
        car, vcu, late = self.car, self.car.vcu, self.vcu_end.comms.late
        if vcu.state is State.OFF and late:
            wanted = ", ".join(label(name) for name in late if name != HANDSHAKE)
            can = self._config.can
            how = "" if can.socketcan else " Start it as `fsai can exec -- PROGRAM`."
            return (
                f"waiting on {can.channel} for the AI to send {wanted or 'the handshake back'}."
                + how * (len(late) > 5)
            )
        if vcu.state is State.READY and vcu.has_been_ready:
            refusal = vcu.why_not_go(car.request, car.measured_steer)
            return f"the car will not take Go: {refusal}" if refusal else ""
        if vcu.state is State.DRIVING and car.request.throttle > 0 and car.state.at_rest:
            if vcu.neutral:
                return f"the torque is ignored: {label('ai_status')} asks for neutral"
            if not any(request.limit_rpm for request in self.vcu_end.axles.requests):
                return "the torque drives nothing: the motors' speed limits are 0"
        return ""
