"""The files that `fsai map` leaves."""

import io

import numpy as np

from fsai_sim.analysis.mapping.lane_cones import LaneCones
from fsai_sim.analysis.mapping.mapped_drive import MappedDrive
from fsai_sim.support.geometry import Pose
from fsai_sim.support.run_folder import File, Folder
from fsai_sim.track.cones import Colour
from fsai_sim.track.formats.csv_writers import eufs_rows, eufs_text


class MapFolder(Folder):
    stale = "track.csv", "poses.csv", "sensors.yaml", "map.png"
    if_taken = "choose another folder, or overwrite with --force"
    track = File("track.csv")
    poses = File("poses.csv")
    sensors = File("sensors.yaml")
    picture = File("map.png")


def track_text(lane: LaneCones) -> str:
    if lane.track:
        return eufs_text(lane.track)
    cones = zip(map(Colour, lane.cones.colours), *lane.cones.positions.T.tolist(), strict=True)
    return eufs_rows(cones, Pose(0.0, 0.0, 0.0))


def poses_text(drive: MappedDrive, origin_s: float) -> str:
    yaws = np.angle(np.exp(1j * drive.poses[:, 2]))
    table = np.column_stack([origin_s + drive.times_s, drive.poses[:, :2], yaws])
    formats = "%.4f", "%.4f", "%.4f", "%.5f"
    np.savetxt(text := io.StringIO(), table, formats, ",", header="t,x,y,yaw", comments="")
    return text.getvalue()
