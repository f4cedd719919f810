"""What a track file may leave open, for its user to say."""

from typing import Annotated, Literal

from fsai_sim.support.settings import Settings, within

CodeMeaning = Literal["blue", "yellow", "orange", "big_orange", "unknown", "timing", "ignore"]
REVERSE_FLAG = "--set track_file.reverse=true"


class TrackFileSettings(Settings, frozen=True):
    reverse: bool = False  # swaps blue and yellow
    mirror: bool = False  # negates y
    colour_codes: tuple[CodeMeaning, ...] = ()  # of 0, 1, 2 and so on
    path_width_m: Annotated[float, within(0.1, 100)] | None = None  # the points are a centre line
