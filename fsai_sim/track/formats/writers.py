"""A track as the text of an EUFS, FSDS or PacSim file."""

from collections.abc import Callable

from fsai_sim.track.cones import Colour
from fsai_sim.track.formats.csv_writers import eufs_text, fsds_cones, fsds_frame, fsds_text
from fsai_sim.track.formats.pacsim_writer import pacsim_frame, pacsim_text
from fsai_sim.track.model import Track

WRITERS: dict[str, Callable[[Track], str]] = {
    "eufs": eufs_text,
    "fsds": fsds_text,
    "pacsim": pacsim_text,
}


def notes_on_writing(track: Track, file_format: str) -> list[str]:
    """What the file changes, and what its simulator will not show."""
    counts, notes = track.cones.counts(), []
    if file_format == "eufs" and (unknown := counts["unknown"]):
        notes.append(f"EUFS drops unknown cones, so it will not show these {unknown}")
    if file_format == "pacsim" and pacsim_frame(track):
        notes.append("PacSim's events face +x from a line at the origin, so the track is moved")
    if file_format == "fsds":
        if fsds_frame(track):
            notes.append("FSDS starts at the origin, facing +x, so the track is moved")
        written = fsds_cones(track)
        if (big := len(written.of(Colour.BIG_ORANGE))) != counts["big_orange"] or len(
            written
        ) > len(track.cones):
            notes.append(
                f"FSDS needs 2 or 4 big orange cones, all at the timing line: the file has {big} "
                "there, and any others as small ones"
            )
        if hidden := len(written.of(Colour.ORANGE, Colour.UNKNOWN)):
            notes.append(f"FSDS drops small orange and unknown cones, so it will not show {hidden}")
    return notes
