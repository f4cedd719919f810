"""The lookahead tracker's settings. tuning/lookahead.yaml is the search for the defaults."""

from typing import Annotated

from fsai_sim.support.settings import Settings, within


class LookaheadTuning(Settings, frozen=True):
    spacing_m: Annotated[float, within(0.5, 10)] = 2.4
    speed_horizon: Annotated[float, within(0.1, 5)] = 1.0  # checkpoints for each m/s
    steering_horizon: Annotated[float, within(0, 5)] = 0.1
    cornering_share: Annotated[float, within(0.05, 1.5)] = 0.92  # of the tyres' grip
    braking_share: Annotated[float, within(0.05, 1.5)] = 0.78
    downforce_share: Annotated[float, within(0, 1)] = 0.75  # of the told car's, that it counts on
    feedforward: Annotated[float, within(0, 1)] = 0.8  # 0 is pure pursuit, which turns in early
    steering_share: Annotated[float, within(0.5, 3)] = 1.3  # of the grip, that it steers for
    slows_when_wide: bool = True  # if it would have to steer for more than that
    lock_loss: Annotated[float, within(0, 0.9)] = 0.4  # of the cornering, at full lock
    exit_gain: Annotated[float, within(1, 10)] = 3.0  # on the speed error, out of a bend
    drive_recovery_per_s: Annotated[float, within(0, 100)] = 3.0  # of the grip, after wheelspin
    yaw_damping: Annotated[float, within(0, 5)] = 0.6
    steering_rate_share: Annotated[float, within(0.05, 10)] = 0.55
    steering_lead_s: Annotated[float, within(0, 1)] = 0.05  # on top of the steering's delay and lag
    max_speed_mps: Annotated[float, within(0.1, 100)] = 30.0
    whole_checkpoints: bool = False  # true: the steering's horizon grows in jumps
    grip_exponent: Annotated[float, within(1, 4)] = 1.6  # 1 is a friction diamond, 2 a circle
    unseen_radius_m: Annotated[float, within(1, 100)] = 3.0  # of a corner past the path's end
    doubted_m: Annotated[float, within(0, 20)] = 2.5  # that corner may begin so far before the end
    late_braking_share: Annotated[float, within(0, 1)] = 0.4  # of the grip, in any corner
    max_cut_m: Annotated[float, within(0, 5)] = 1.0
    cut_reach_m: Annotated[float, within(0.5, 20)] = 6.0
    cut_clearance_m: Annotated[float, within(0, 2)] = 0.38
    cut_exit_m: Annotated[float, within(0, 20)] = 4.0  # past a bend, with room kept for the nose
