"""Which of the sensors' advantages over real ones a race keeps. The defaults keep all."""

from fsai_sim.support.settings import Settings


class Sensing(Settings, frozen=True):
    true_side_slip: bool = True
    true_lane_rays: bool = True
    occlusion: bool = False
    movable_cones: bool = False
