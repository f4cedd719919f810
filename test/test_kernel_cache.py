"""How kernels are compiled and cached, by processes that each import a few small ones."""

import os
import re
import shutil
import signal
import subprocess
import sys
import time

import pytest

from fsai_sim.support import compile_locks
from fsai_sim.support.resources import PACKAGE

KERNELS = """
from fsai_sim.support.compiling import inline, kernel
from fsai_sim.support.relay import ROWS

@kernel
def count():
    return ROWS

@inline
def half(value):
    print("halving", value)
    if value < 0:
        raise ValueError("negative")
    return value / 2

@kernel
def quarter(value):
    return half(half(value))
"""
COUNT = "print(count(), len(count.stats.cache_hits))"
SLOW_COMPILER = """
import signal, time
from numba.core import event
from fsai_sim.support.compile_locks import pause_alarm_while_compiling

class Slow(event.Listener):
    def on_start(self, _): time.sleep(1.5)
    def on_end(self, _): pass

event.register("numba:compile", Slow())
pause_alarm_while_compiling()
signal.alarm(1)
print(count(), flush=True)
time.sleep(60)
"""
BUSY_KERNEL = """
import fcntl
from fsai_sim.support import compile_locks, compiling

compile_locks.pass_over_busy_kernels()
with compile_locks._locked(compile_locks._name_of(count.py_func), fcntl.LOCK_EX):
    later = compiling.compiled_for(count)
print(len(count.signatures))
print(later(), len(count.signatures))
"""


@pytest.fixture
def start(tmp_path):
    support = tmp_path / "fsai_sim" / "support"
    shutil.copytree(PACKAGE / "support", support, ignore=shutil.ignore_patterns("__pycache__"))
    (support.parent / "__init__.py").touch()
    (support / "counting.py").write_text(KERNELS)
    (support / "relay.py").write_text("from fsai_sim.support.constants import ROWS\n")
    environment = os.environ | {"PYTHONPATH": str(tmp_path), "NUMBA_CACHE_DIR": str(tmp_path)}

    def start(code, rows=15, **variables):
        (support / "constants.py").write_text(f"ROWS = {rows}\n")
        command = [sys.executable, "-Bc", f"from fsai_sim.support.counting import *\n{code}"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        return subprocess.Popen(
            command, cwd=tmp_path, env=environment | variables, text=True, **pipes
        )

    return start


def test_an_edit_to_a_file_of_constants_changes_a_cached_kernel(start):
    said = [start(COUNT, rows).communicate()[0] for rows in (15, 15, 16)]
    assert said == ["15 0\n", "15 1\n", "16 0\n"]


def test_of_two_processes_one_compiles_and_says_so(start):
    both = [start(COUNT, FSAI_COMMAND_ID="one command") for _ in range(2)]
    loaded, compiled = sorted(process.communicate()[0] for process in both)
    assert loaded == "15 1\n"
    assert re.fullmatch("compiling .*\n15 0\n", compiled)


def test_a_warm_up_leaves_a_kernel_that_another_is_compiling_until_it_is_called(start):
    assert start(BUSY_KERNEL).communicate()[0] == "0\n15 1\n"


def test_a_part_can_print_and_raise(start):
    said = start("print(quarter(2.0)); quarter(-1.0)").communicate()[0]
    assert "halving 2.0\nhalving 1.0\n0.5\n" in said
    assert "ValueError: negative" in said


def test_an_alarm_does_not_count_compiling(start):
    process = start(SLOW_COMPILER)
    assert (process.communicate()[0], process.returncode) == ("15\n", -signal.SIGALRM)


def test_a_wait_counts_from_the_end_of_compiling(tmp_path, monkeypatch):
    monkeypatch.setattr(compile_locks, "cache_folder", lambda: tmp_path)
    with compile_locks.compiling():
        time.sleep(0.02)
        assert not compile_locks.has_timed_out(1000.0, 0.01)
    assert not compile_locks.has_timed_out(1000.0, 100.0)
    time.sleep(0.02)
    assert compile_locks.has_timed_out(1000.0, 0.01)
    assert not compile_locks.has_timed_out(0.0, 0.01)
