import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fsai_sim.support.errors import InputError
from fsai_sim.support.geometry import angles_between, lengths
from fsai_sim.support.settings import preset_names
from fsai_sim.track.clearance import clearance_warnings
from fsai_sim.track.competition import CompetitionSettings
from fsai_sim.track.cones import CONE_RADIUS_M
from fsai_sim.track.harmonic import HarmonicSettings, harmonic_curve
from fsai_sim.track.lane import resample
from fsai_sim.track.layout import from_the_start
from fsai_sim.track.rules import TrackRules, broken_rules
from fsai_sim.track.sources import load_track
from fsai_sim.vehicle.parameters import load_vehicle
from helpers import race_of

seeds = st.integers(0, 2**62)


@given(seeds, st.floats(4, 12))
def test_the_tightest_corner_has_exactly_the_target_radius(seed, radius):
    steps = np.diff(np.tile(harmonic_curve(seed, HarmonicSettings(), radius), (2, 1)), axis=0)
    curvature = angles_between(steps[:-1], steps[1:]) / (
        (lengths(steps[:-1]) + lengths(steps[1:])) / 2
    )
    assert 1 / np.abs(curvature).max() == pytest.approx(radius, rel=1e-3)


@pytest.mark.parametrize("preset", preset_names("vehicles"))
@given(seed=seeds)
def test_generated_tracks_keep_the_rules_and_suit_the_car(preset, seed):
    vehicle = load_vehicle(preset)
    track = load_track("random", vehicle, seed=seed)
    assert track.lane.closed
    assert [
        *track.warnings,
        *broken_rules(track, TrackRules()),
        *clearance_warnings(track, vehicle),
    ] == []
    assert track.timing_stations[0] - track.start_station - vehicle.wheelbase_m == pytest.approx(
        6, abs=0.1
    )
    assert track.cones.counts()["big_orange"] == 4


def test_the_seed_decides_the_track():
    first, same, other = (
        load_track(name, seed=5).cones.positions for name in ("random", "random:5", "random:6")
    )
    assert np.array_equal(first, same)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"width_m": 12.0}, "overlap"),
        ({"amplitude": 1.2}, "overlap|cusp"),
        ({"min_radius_m": 20.0}, "track_rules.max_"),
    ],
)
def test_bad_parameters_are_refused(settings, cause):
    with pytest.raises(InputError, match=cause):
        load_track("random", generator=HarmonicSettings(**settings))


def test_the_event_layouts_follow_the_rules():
    skidpad, straight = load_track("skidpad"), load_track("acceleration")
    assert (skidpad.event, straight.event) == ("skidpad", "acceleration")
    for side, inner_colour in ((1, 0), (-1, 1)):
        radii = lengths(skidpad.cones.positions - (0, side * 9.125))
        inner = np.isclose(radii + CONE_RADIUS_M, 15.25 / 2)  # the lane is 3 m between the bases
        outer = np.isclose(radii - CONE_RADIUS_M, 21.25 / 2)
        assert np.sum(inner & (skidpad.cones.colours == inner_colour)) == 16
        assert np.sum(outer & (skidpad.cones.positions[:, 1] * side > 0)) == 13
    assert skidpad.start.ahead(2.251) == pytest.approx((-15, 0, 0), abs=0.05)
    assert straight.start.ahead(2.251) == pytest.approx((-0.3, 0, 0), abs=1e-6)
    assert straight.length_m == pytest.approx(75)


def test_a_warp_bends_the_straights_and_leaves_a_circuit_within_the_rules():
    def straight_share(warp):
        tracks = [
            load_track(f"competition:{seed}", competition=CompetitionSettings(warp=warp))
            for seed in range(6)
        ]
        assert not any(broken_rules(track, TrackRules()) for track in tracks)
        return np.mean([np.mean(np.abs(track.lane.curvature) < 1 / 300) for track in tracks])

    assert straight_share(0.8) < 0.7 * straight_share(0)


@pytest.mark.parametrize(("name", "length_m"), [("competition:3", 316.6), ("random:3", 407.8)])
@pytest.mark.parametrize("preset", ["ads_dv_2026", "fs_prototype"])
def test_a_name_means_the_same_cones_for_every_car(name, length_m, preset):
    track = load_track(name, load_vehicle(preset))
    assert np.array_equal(track.cones.positions, load_track(name).cones.positions)
    assert track.length_m == pytest.approx(length_m, abs=0.1)


def test_a_car_that_cannot_drive_a_generated_track_is_told_so():
    clumsy = {"steering": {"max_deg": 8}}
    with pytest.raises(InputError, match=r"random:3: .* cannot clear the corner .*generated_for"):
        race_of(track="random:3", vehicle=clumsy)
    own = race_of(
        track="random:3",
        vehicle=clumsy,
        generated_for=clumsy,
        track_rules__max_lap_m=2e3,
        track_rules__max_straight_m=500,
    )
    assert own.track.length_m > 1.5 * load_track("random:3").length_m


def test_a_rounding_error_does_not_move_the_start_along_a_straight():
    turn = np.linspace(-np.pi / 2, np.pi / 2, 200)
    bend = 10 * np.column_stack([np.cos(turn), np.sin(turn)]) + (30, 0)
    centre, spacing = resample(np.vstack([bend, -bend, bend[:1]]), closed=True)
    usual = from_the_start(centre, spacing, 1.53)
    for seed in range(5):
        rounded = centre + 1e-14 * np.random.default_rng(seed).standard_normal(centre.shape)
        assert np.allclose(from_the_start(rounded, spacing, 1.53), usual, atol=1e-9)
