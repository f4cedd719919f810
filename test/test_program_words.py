"""What `program` means in a configuration."""

import pytest

from fsai_sim.experiments.workers.worker_files import WorkerFiles
from fsai_sim.race.config import load_config
from fsai_sim.race.runner import require_no_outside_node
from fsai_sim.race.settings.controller_settings import settle_controller
from fsai_sim.race.settings.program import runnable_words
from fsai_sim.support.errors import InputError


@pytest.mark.parametrize(
    ("layers", "controller"),
    [
        ([{}], "none"),
        ([{"planner": "none"}], "lookahead"),
        ([{"controller": "mpc"}], "mpc"),
    ],
)
def test_it_drives_unless_it_is_a_stage_and_keeps_its_own_tuning(layers, controller):
    given = {"program": "true {tuning.ours}", "tuning": {"ours": 2}}
    config = settle_controller(load_config(None, [given, *layers]))
    assert (config.controller, config.tuning["ours"]) == (controller, 2)
    with pytest.raises(InputError, match="program: it needs the graph"):
        require_no_outside_node(config)


@pytest.mark.parametrize(
    ("program", "cause"),
    [
        ("true {tuning.absent}", "has no value"),
        ("true && true", "needs a shell"),
        ("true 'a' | true", "needs a shell"),
        ("source install/setup.bash; true", "source needs a shell"),
        ("SPEED=4 true", "SPEED=4 needs a shell"),
        ("true 'open", "no closing quotation"),
        ("./absent", "was not found"),
        (" ", "has no command"),
    ],
)
def test_a_bad_one_is_refused(program, cause):
    with pytest.raises(InputError, match=cause):
        runnable_words(program, {})


@pytest.mark.parametrize(
    ("typed", "word"),
    [
        ('x:="a | b"', "x:=a | b"),
        ("x='a \"b'", 'x=a "b'),
        ('"a \\" && b"', 'a " && b'),
        ("\\;", ";"),
    ],
)
def test_what_is_quoted_within_a_word_is_text(typed, word):
    assert runnable_words(f"true {typed}", {}) == ["true", word]


@pytest.mark.parametrize(
    ("edited", "counts"),
    [
        ("src/node.py", True),
        ("src/parts/helper.py", True),
        ("install/lib/ours/node", True),
        ("src/runs/1/config.yaml", False),
    ],
)
def test_an_edit_to_its_files_changes_a_races_key(tmp_path, monkeypatch, edited, counts):
    monkeypatch.setenv("AMENT_PREFIX_PATH", str(tmp_path / "install"))
    for file in tmp_path / "src/node.py", tmp_path / edited:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("first")
    config = load_config(None, [{"program": f"true '{tmp_path}/src/node.py'"}])
    _, before = WorkerFiles().pack(config)
    (tmp_path / edited).write_text("second")
    assert (WorkerFiles().pack(config)[1] != before) == counts
