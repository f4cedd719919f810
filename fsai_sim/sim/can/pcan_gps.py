"""The frames of the car's PCAN-GPS, mounted level with x forwards and y to the left."""

import math
from collections.abc import Iterator
from datetime import datetime, timedelta

from fsai_sim.inputs.optional_readings import Fix
from fsai_sim.inputs.readings import Imu
from fsai_sim.support.clock import to_seconds
from fsai_sim.vehicle.can.bus import Frame
from fsai_sim.vehicle.can.frames import encode
from fsai_sim.vehicle.parameters import GRAVITY

_NORTH_UT, _DOWN_UT = 19.0, 45.0  # the Earth's field in England
_Z_UP, _ANTENNA_OK, _FIX_3D, _SATELLITES = 3, 2, 3, 12
_FIRST_TICK = datetime(2026, 7, 18, 12)  # fixed, so that a run repeats


def imu_frames(imu: Imu, yaw: float) -> Iterator[Frame]:
    x, y = (1000 * value / GRAVITY for value in (imu.ax, imu.ay))
    yield encode("imu_acceleration", x=x, y=y, z=1000, temperature=24, vertical_axis=_Z_UP)
    yield encode("imu_rates_xy")
    yield encode("imu_rate_z", z=math.degrees(imu.yaw_rate))
    x, y = _NORTH_UT * math.sin(yaw), _NORTH_UT * math.cos(yaw)
    yield encode("imu_magnetic_field", x=x, y=y, z=-_DOWN_UT)


def gps_frames(fix: Fix) -> Iterator[Frame]:
    yield encode("gps_status", antenna=_ANTENNA_OK, satellites=_SATELLITES, fix=_FIX_3D)
    course = math.degrees(math.atan2(fix.east_mps, fix.north_mps)) % 360
    yield encode("gps_course", course=course, speed=3.6 * math.hypot(fix.east_mps, fix.north_mps))
    yield _coordinate("gps_longitude", fix.longitude_deg, "EW")
    yield _coordinate("gps_latitude", fix.latitude_deg, "NS")
    yield encode("gps_altitude", altitude=fix.altitude_m)
    yield encode("gps_dilution", pdop=1.6, hdop=0.9)
    yield encode("gps_vertical_dilution", vdop=1.3)
    now = _FIRST_TICK + timedelta(seconds=to_seconds(fix.tick))
    parts = {key: getattr(now, key) for key in ("month", "day", "hour", "minute", "second")}
    yield encode("gps_time", year=now.year % 100, **parts)


def _coordinate(name: str, angle: float, hemispheres: str) -> Frame:
    degrees, minutes = divmod(60 * abs(angle), 60)
    return encode(name, minutes=minutes, degrees=degrees, hemisphere=ord(hemispheres[angle < 0]))
