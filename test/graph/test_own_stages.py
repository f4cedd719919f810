"""A team's own node as one stage, with the bundled stages around it."""

import pytest

from fsai_sim.nodes.interfaces import topics
from helpers import ROOT

EXAMPLE, OWN = ROOT / "examples/planner_node.py", ROOT / "test/graph/own_nodes.py"
AS_SHOWN = {"planner": "none", "conditions": "default"}


def race_with(ros, *node, name="run", **arguments):
    own = ros.start(f"{name}_node", *node)
    graph = ros.launch(name, **{"speed": "max", **arguments})
    graph.wait()
    own.end()
    assert "no longer waits" not in graph.output
    return graph


def clean_scores(graph):
    result = graph.result
    assert (result.reason, result.cones_hit, result.off_course) == (None, 0, 0)
    assert "Traceback" not in graph.output
    return result.scores


@pytest.mark.slow
def test_the_example_planner_finishes_in_lockstep_and_is_scored(ros, oval):
    scores = clean_scores(race_with(ros, EXAMPLE, track=oval, **AS_SHOWN))
    assert scores.planner.off_lane_share < 0.02
    assert 0 < scores.tracker.cross_track_rms_m < 0.5


def test_the_example_planner_starts_and_finishes_on_an_open_course(ros):
    clean_scores(race_with(ros, EXAMPLE, track="acceleration", **AS_SHOWN))


def test_a_nodes_first_message_is_scored(ros):
    poses = ros.watch(topics.ESTIMATE)
    ros.start("planner", OWN, "one_path_planner")
    impatient = {"graph__stage_timeout_s": 0.05, "one_process": False}
    graph = ros.launch(track="acceleration", planner="none", speed="max", **impatient)
    ros.until(lambda: poses and poses[-1].twist.twist.linear.x > 8)
    graph.interrupt()
    assert graph.result.scores.tracker.cross_track_rms_m < 0.2


@pytest.mark.slow
def test_a_lockstep_race_repeats_however_late_its_planner_starts(ros, oval):
    arguments = {"track": oval, "planner": "none", "speed": "max"}
    first = race_with(ros, EXAMPLE, **arguments)
    states, second = ros.watch(topics.STATE), ros.launch("second", **arguments)
    ros.until(lambda: len(states) > 2)
    ros.start("late", EXAMPLE)
    assert second.wait() == 0
    rows = [(run.folder / "telemetry.csv").read_text().splitlines() for run in (first, second)]
    assert rows[0] == rows[1]


@pytest.mark.slow
def test_a_node_that_is_slow_to_give_its_first_answer_is_still_waited_for(ros):
    states, poses = ros.watch(topics.STATE), ros.watch(topics.ESTIMATE)
    ros.node.create_publisher(topics.PATH.type, topics.PATH.name, 10)
    graph = ros.launch(
        track="acceleration", planner="none", speed="max", graph__stage_timeout_s=0.05
    )
    ros.until(lambda: poses and states and states[-1].tick > 100)
    assert states[-1].vcu_state == 2
    assert "no longer waits" not in graph.output


@pytest.mark.slow
def test_the_wait_for_a_node_ends_if_the_bundled_stages_are_gone(ros):
    states = ros.watch(topics.STATE)
    graph = ros.launch(track="acceleration", planner="none", graph__controller_timeout_s=1)
    ros.until(lambda: states and states[-1].tick > 150)
    assert not states[-1].fault
    graph.children()["lookahead_controller"].terminate()
    assert (graph.wait(), graph.result.reason) == (1, "controller_timeout")


@pytest.mark.slow
def test_go_waits_for_a_free_running_planner_with_a_coarse_path_in_base_link(ros, oval):
    states = ros.watch(topics.STATE)
    # On a busy test machine, a late command is no fault of the product's.
    graph = ros.launch(track=oval, planner="none", vcu__watchdog_s=2, tuning__max_speed_mps=5)
    ros.until(lambda: states and states[-1].tick > 100)
    assert states[-1].vcu_state == 2
    ros.start("planner", OWN, "coarse_planner")
    assert graph.wait() == 0
    assert graph.result.config["graph"]["lockstep"] is False
    assert clean_scores(graph).planner.off_lane_share < 0.05


def test_a_slam_node_gives_the_pose_and_the_cones(ros, oval):
    slam = clean_scores(race_with(ros, OWN, "dead_reckoning", track=oval, slam="none")).slam
    assert 0 < slam.pose_rms_m < 2
    assert slam.map_rms_m > 0


@pytest.mark.slow
def test_a_detector_node_may_give_zero_covariances(ros, oval):
    graph = race_with(ros, OWN, "certain_detector", track=oval, detector="none", slam="ekf")
    detector = clean_scores(graph).detector
    assert min(detector.recall, detector.precision) > 0.8


def test_a_tracker_node_follows_the_bundled_planner(ros, oval):
    graph = race_with(ros, OWN, "pursuit_tracker", track=oval, tracker="none")
    assert 0 < clean_scores(graph).tracker.cross_track_rms_m < 0.5
    assert graph.result.command_sources == ["pursuit_tracker"]


def test_a_stack_that_sees_no_lane_says_so(ros):
    blind = {"sensors.cones.miss_rate": 1.0, "tuning.give_up_s": 1.2}
    graph = ros.launch(track="random:1", speed="max", **blind)
    assert (graph.wait(), graph.result.reason) == (1, "no_lane")
    assert graph.result.error.startswith("the stack stopped because it saw no lane")


def test_a_nan_in_a_path_is_a_dnf_that_names_the_planner(ros):
    graph = race_with(ros, OWN, "nan_planner", track="acceleration", planner="none")
    assert (graph.wait(), graph.result.reason) == (1, "planner_error")
    assert graph.result.error.startswith("the planner node failed")
    assert "NaN" in graph.result.error


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "stage", "lockstep"), [("planner", "Exits", True), ("slam", "ExitsAtOnce", False)]
)
def test_a_stage_that_exits_is_a_dnf_that_names_it(ros, kind, stage, lockstep):
    name = f"graph.exiting_stages:{stage}"
    graph = ros.launch(track="acceleration", lockstep=lockstep, **{kind: name})
    assert (graph.wait(), graph.result.reason) == (1, f"{kind}_error")
    assert graph.result.error.startswith(f"the {kind} {name} failed: SystemExit")
