"""For the tests of sweeps and searches that are killed, or run on a cluster."""

import json
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from helpers import child_environment

FSAI = sys.executable, "-m", "fsai_sim"


def await_races(process, journal, count):
    while not (journal.exists() and journal.read_text().count("finished") >= count):
        assert process.poll() is None
        time.sleep(0.01)


@contextmanager
def loopback_cluster(scratch):
    """Its address, its two workers, and a way to start a process that ends with it."""
    pytest.importorskip("distributed")
    with ExitStack() as running:

        def start(folder, *command):
            Path(folder).mkdir(exist_ok=True)
            process = subprocess.Popen(list(map(str, command)), cwd=folder, env=child_environment())
            running.enter_context(process)
            running.callback(process.kill)
            return process

        def dask(folder, part, *arguments):
            local = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
            module = f"distributed.cli.dask_{part}"
            return start(scratch / folder, sys.executable, "-m", module, *arguments, *local)

        contact = scratch / "scheduler.json"
        scheduler = dask("scheduler", "scheduler", "--port", 0, "--scheduler-file", contact)
        while not (contact.exists() and contact.read_text().endswith("}")):
            assert scheduler.poll() is None
            time.sleep(0.05)
        address = json.loads(contact.read_text())["address"]
        one_race = "--no-nanny", "--nthreads", 1, "--local-directory", "."
        yield address, [dask(name, "worker", address, *one_race) for name in "ab"], start
