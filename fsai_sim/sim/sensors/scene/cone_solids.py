"""A cone as two solids: a square base, and a round body."""

import numpy as np

from fsai_sim.sim.sensors.live_cones import LiveCones
from fsai_sim.sim.sensors.scene.paints import Paint
from fsai_sim.sim.sensors.scene.solids import NOT_A_CONE, SOLID, Solids
from fsai_sim.support.geometry import Indices
from fsai_sim.track.cones import Colour

# Small, then big. The rules give the heights, and the bases' widths as twice a cone's radius.
HEIGHTS_M = 0.325, 0.505
FOOT_RADII_M = 0.075, 0.1
TOP_RADII_M = 0.02, 0.025
BASE_THICKNESS_M = 0.025


def cone_solids(cones: LiveCones, which: Indices) -> Solids:
    """(n, 2). A fallen cone rests on an edge of its base and on its tip, about its position."""
    colours, half_base, fallen = cones.colours[which], cones.radii[which], cones.fallen[which]
    size = (colours == Colour.BIG_ORANGE).astype(int)
    height, foot, top = (np.take(each, size) for each in (HEIGHTS_M, FOOT_RADII_M, TOP_RADII_M))
    droop = np.arctan2(half_base - top, height - BASE_THICKNESS_M)
    heading, back = cones.headings[which], fallen * height / 2 * np.cos(droop)

    solids = np.zeros((len(which), 2), SOLID)
    base, body = solids.T
    base["x"] = cones.positions[which, 0] - back * np.cos(heading)
    base["y"] = cones.positions[which, 1] - back * np.sin(heading)
    base["z"] = fallen * (half_base * np.cos(droop) + BASE_THICKNESS_M * np.sin(droop))
    base["heading"], base["lean"] = heading, fallen * (np.pi / 2 + droop)
    base["paint"], base["cone"] = colours, which
    body[:] = base
    base["half_length"] = base["half_width"] = half_base
    body["half_length"] = body["half_width"] = foot
    base["height"], body["height"], body["top_radius"] = BASE_THICKNESS_M, height, top
    is_obstacle = cones.objects.is_obstacle[which]
    for part in (base, body) if is_obstacle.any() else ():  # each is the whole drum
        radii = half_base[is_obstacle]
        for name in ("half_length", "half_width", "top_radius"):
            part[name][is_obstacle] = radii
        part["height"][is_obstacle] = 2 * radii
        part["paint"][is_obstacle], part["cone"][is_obstacle] = Paint.CONCRETE, NOT_A_CONE
    return solids
