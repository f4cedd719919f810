"""A test day's bag, mapped into a folder."""

import io
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from fsai_sim.analysis.drives.recorded_drive import RecordedDrive
from fsai_sim.analysis.mapping.best_map import best_map
from fsai_sim.analysis.mapping.folder import MapFolder, poses_text, track_text
from fsai_sim.analysis.mapping.lane_cones import LaneCones
from fsai_sim.analysis.mapping.mapped_drive import MappedDrive
from fsai_sim.analysis.mapping.plot import draw_map
from fsai_sim.analysis.mapping.sensor_fit import fit_sensors
from fsai_sim.analysis.mapping.verdict import NEAR_M, Verdict
from fsai_sim.experiments.replay import real_drive
from fsai_sim.inputs.briefing import Briefing, Observation
from fsai_sim.sim.setup import briefing_for
from fsai_sim.stack.stage import StageError, start_stage
from fsai_sim.support.errors import InputError
from fsai_sim.support.files import printable, write_whole
from fsai_sim.support.geometry import distances_along
from fsai_sim.support.settings import Tree
from fsai_sim.support.terminal_text import ProgressLine, suggest
from fsai_sim.track.cones import Colour


def map_bag(
    bag: Path,
    layers: list[Tree],
    topics: list[str],
    namespace: str | None,
    out: Path | None,
    force: bool,
) -> int:
    """Returns the exit status."""
    recorded = RecordedDrive(bag, topics, real_drive.asked_for(layers).vehicle, namespace)
    config = real_drive.configure(recorded, layers)
    briefing = replace(briefing_for(config, None), absent=recorded.absent)
    name = printable(bag.resolve().stem)
    folder = MapFolder(out or MapFolder.new_path(f"map-{name}"))
    if folder.config.exists():
        raise InputError(f"{folder.path}: it is a run's folder, which has a track.csv of its own")
    folder.claim(force)
    print(*recorded.describe(), sep="\n", end="\n\n", flush=True)
    with folder.in_use():
        try:
            drive, lane, verdict, is_part = best_map(_detected(recorded, briefing), briefing, name)
        except StageError as error:
            raise InputError(str(error)) from None
        title = f"{name}: {len(lane.cones)} cones" + ", NOT A CLOSED TRACK" * bool(verdict.fault)
        draw_map(drive, lane, title).savefig(picture := io.BytesIO(), format="png", dpi=120)
        sensors = fit_sensors(drive, lane.is_cone, config.sensors)
        folder.clear()
        folder.write(folder.track, track_text(lane))
        folder.write(folder.poses, poses_text(drive, recorded.origin_s))
        folder.write(folder.sensors, sensors)
        write_whole(folder.picture, picture.getvalue())
    notes = [*recorded.notes, *(lane.track.warnings if lane.track else ())]
    if is_part:
        first_s, last_s = drive.times_s[[0, -1]]
        notes.append(
            f"Only {first_s:.0f} to {last_s:.0f} s is mapped: the rest does not join it, as when "
            "a bag holds two drives."
        )
    print(*_summary(drive, lane, verdict), *(f"  note: {note}" for note in notes), sep="\n")
    print(f"  saved in {folder.path}")
    if verdict.fault:
        return 1
    files = f"--track={folder.track}", f"--sensors={folder.sensors}"
    suggest(("race on it", ["race", *files, "--controller=mpc"]))
    return 0


def _detected(recorded: RecordedDrive, briefing: Briefing) -> Iterator[Observation]:
    detector, cones = start_stage("detector", briefing), None
    with closing(ProgressLine()) as progress:
        for observation in recorded.observations():
            if progress.is_due:
                progress.show(f"mapping: {observation.time_s:.0f} s of the drive")
            if cones := detector.step(observation) or cones:
                yield (
                    observation if cones is observation.cones else replace(observation, cones=cones)
                )


def _summary(drive: MappedDrive, lane: LaneCones, verdict: Verdict) -> Iterator[str]:
    if lane.track and not verdict.fault:
        kind = "closed lap" if lane.track.event == "circuit" else lane.track.event
        yield f"MAPPED: {kind}, {lane.track.length_m:.0f} m long"
    else:
        yield f"NOT A CLOSED TRACK\n  {verdict.fault}"
    seconds, metres = drive.times_s[-1] - drive.times_s[0], distances_along(drive.poses[:, :2])[-1]
    yield f"  drive       {seconds:.0f} s, {metres:.0f} m, {len(drive.times_s)} frames"
    counts = [(len(lane.cones.of(colour)), colour.label.replace("_", " ")) for colour in Colour]
    kinds = ", ".join(f"{count} {label}" for count, label in counts if count) or "none"
    yield f"  cones       {kinds}; {int((~lane.is_cone).sum())} other objects left out"
    share = verdict.explained_share
    yield f"  detections  {share:.0%} of those within {NEAR_M:.0f} m are of these cones"
    if drive.loop_gaps_m:
        yield f"  drift       {max(drive.loop_gaps_m):.2f} m, taken out where the loop closed"
