"""A SLAM, of the simplest kind: trust the odometry, and keep the cones of the newest frame.

fsai race --slam examples.own_slam:NewestFrame
"""

from fsai_sim.stack import Briefing, Cones, Estimate, Observation, Pose


class NewestFrame:
    def reset(self, briefing: Briefing) -> None:
        self.last_tick = -1

    def step(self, observation: Observation) -> Estimate:
        odometry, frame = observation.odometry, observation.cones
        if frame.tick != self.last_tick:
            self.last_tick = frame.tick
            # A frame arrives late, so it was seen from a little way back.
            age_s = observation.time_s - frame.tick / 100
            step = Pose(-odometry.vx * age_s, 0.0, -odometry.yaw_rate * age_s)
            seen_from = odometry.pose.compose(step)
            self.cones = Cones(seen_from.to_parent(frame.positions), frame.colours)
        return Estimate(odometry, self.cones)
