"""A picture of a track."""

from matplotlib.figure import Figure

from fsai_sim.track.cones import Colour, Cones
from fsai_sim.track.model import Track

_STYLES = {
    Colour.BLUE: ("#1f5fd6", 14),
    Colour.YELLOW: ("#e8b400", 14),
    Colour.ORANGE: ("#f07c1a", 14),
    Colour.BIG_ORANGE: ("#e0480b", 36),
    Colour.UNKNOWN: ("#8a8a8a", 10),
}


def draw_cones(cones: Cones) -> Figure:
    figure = Figure(figsize=(9, 7), layout="constrained")
    axes = figure.subplots()
    for colour, (paint, size) in _STYLES.items():
        if len(places := cones.of(colour)):
            label = f"{colour.label.replace('_', ' ')} ({len(places)})"
            axes.scatter(places[:, 0], places[:, 1], s=size, color=paint, label=label, zorder=2)
    axes.set(xlabel="x (m)", ylabel="y (m)")
    axes.set_aspect("equal", "datalim")
    return figure


def draw_track(track: Track) -> Figure:
    figure = draw_cones(track.cones)
    axes = figure.axes[0]
    axes.plot(track.edges[:, ::2].T, track.edges[:, 1::2].T, color="0.8", linewidth=0.8, zorder=1)
    for line in track.timing_lines():
        axes.plot(line[:, 0], line[:, 1], color="black", linewidth=1.5)
    arrow = {"arrowstyle": "-|>", "color": "#1a9850", "linewidth": 2, "shrinkA": 0}
    axes.annotate("", track.start.ahead(5)[:2], track.start[:2], arrowprops=arrow)
    axes.plot(*track.start[:2], "o", color="#1a9850", label="start")
    axes.set_title(f"{track.name}: {track.event}, {track.length_m:.0f} m", parse_math=False)
    figure.legend(loc="outside lower center", ncols=6, frameon=False)
    return figure
