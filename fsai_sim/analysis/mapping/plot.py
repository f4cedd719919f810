"""A picture of a drive's map."""

from matplotlib.figure import Figure

from fsai_sim.analysis.mapping.lane_cones import LaneCones
from fsai_sim.analysis.mapping.mapped_drive import MappedDrive
from fsai_sim.track.plot import draw_cones, draw_track


def draw_map(drive: MappedDrive, lane: LaneCones, title: str) -> Figure:
    figure = draw_track(lane.track) if lane.track else draw_cones(lane.cones)
    axes, beside = figure.axes[0], drive.objects.positions[~lane.is_cone]
    axes.plot(*drive.poses[:, :2].T, color="#7b3fbf", linewidth=0.7, label="driven")
    if len(beside):
        label = f"left out ({len(beside)})"
        axes.plot(*beside.T, "x", markersize=3, color="0.6", label=label)
    axes.set_title(title, parse_math=False)
    figure.legends.clear()
    figure.legend(loc="outside lower center", ncols=4, frameon=False)
    return figure
