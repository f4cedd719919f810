"""What a person at a terminal sees of a race."""

import re
import shlex

from helpers import at_terminal, fsai, read_terminal


def test_progress_is_drawn_and_erased_and_the_next_commands_work(tmp_path, oval):
    process, terminal = at_terminal("race", "--track", oval, "--out", "my run", cwd=tmp_path)
    shown = read_terminal(terminal)
    assert process.wait() == 0
    progress, _, rest = shown.rpartition("\x1b[K")
    assert re.search(r"lap 1/1 +[\d.]+ s +[\d.]+ m/s  cones hit 0", progress)
    assert rest.strip().startswith("FINISHED")
    report, watch, faster = (shlex.split(line) for line in re.findall(r"  fsai (.*)\r", rest))
    assert fsai(*report, cwd=tmp_path).returncode == 0
    assert watch == ["launch", "config:=my run/config.yaml"]
    assert faster == ["race", f"--track={oval}", "--mission=autocross", "--controller=mpc"]


def test_a_pipe_gets_no_progress(tmp_path, oval):
    done = fsai("race", "--track", oval, cwd=tmp_path)
    assert done.stdout.startswith("FINISHED")
    assert "\x1b" not in done.stdout + done.stderr
