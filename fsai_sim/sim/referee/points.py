"""Points by the formulas of the 2023 Driverless Cup, as Stenmarken/fscalculator gives them."""

from fsai_sim.sim.setup import RaceSetup

_FOR_FINISHING = {"acceleration": 3.5, "skidpad": 3.5, "autocross": 10.0, "trackdrive": 0.0}
_FOR_A_LAP, _MOST_LAPS, _FOR_AN_UNSAFE_STOP = 5.0, 10, -50.0  # in trackdrive
_AUTOCROSS_SLOWEST_MPS = 6.0
SLOWEST_RUN_S = 25.0  # without penalties: D 4.5.2 and D 5.5.1 disqualify a slower run


def is_too_slow(mission: str, run_s: float) -> bool:
    return mission in ("acceleration", "skidpad") and round(run_s, 4) > SLOWEST_RUN_S


def points_of(
    race: RaceSetup,
    total_s: float | None,
    laps_done: int,
    unsafe_stop: bool,
    penalty_s: float = 0.0,
) -> float | None:
    """None for a mission that is only passed or failed. Without a best time, none for the time."""
    if race.is_stepped:
        return None
    points = 0.0
    if total_s is not None and not is_too_slow(race.mission, total_s - penalty_s):
        points += _FOR_FINISHING[race.mission]
        if best_s := race.config.rules.of(race.mission).best_s:
            points += max(_for_the_time(race, total_s, min(best_s, total_s)), 0.0)
    if race.mission == "trackdrive":
        points += _FOR_A_LAP * min(laps_done, _MOST_LAPS) + _FOR_AN_UNSAFE_STOP * unsafe_stop
    return round(max(points, 0.0), 2)


def _for_the_time(race: RaceSetup, total_s: float, best_s: float) -> float:
    if race.mission == "acceleration":
        return 71.5 * (2 * best_s / total_s - 1)
    if race.mission == "skidpad":
        return 71.5 * ((1.5 * best_s / total_s) ** 2 - 1) / 1.25
    if race.mission == "trackdrive":
        return 150 * (2 * best_s / total_s - 1)
    slowest_s = race.laps * race.track.length_m / _AUTOCROSS_SLOWEST_MPS
    return 90 * (slowest_s - total_s) / (slowest_s - best_s) if total_s < slowest_s else 0.0
