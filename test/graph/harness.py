"""Real processes in a domain of their own, and a real node that watches them."""

import itertools
import os
import signal
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import suppress

import psutil
import pytest
import rclpy
from std_srvs.srv import Trigger

from browser import free_port
from fsai_sim.nodes.runtime.distribution import fastest_executor
from fsai_sim.nodes.runtime.process import PROFILE_VARIABLE, QUICK_DISCOVERY
from fsai_sim.sim.results.result import read_result
from helpers import child_environment

PATIENCE_S = 180  # a limit for a broken run, not a measure of speed
_domains = itertools.count(os.getpid())


class Process:
    def __init__(self, domain, name, arguments, stdin):
        self.domain, self.folder = domain, domain.folder / name
        self._log = domain.folder / f"{name}.log"
        with self._log.open("w") as log:
            self.popen = subprocess.Popen(
                [sys.executable, *map(str, arguments)],
                cwd=domain.folder,
                env=child_environment(ROS_DOMAIN_ID=str(domain.number)),
                stdin=stdin,
                stdout=log,
                stderr=log,
            )

    @property
    def output(self):
        return self._log.read_text()

    @property
    def result(self):
        return read_result(self.folder / "result.json")

    def children(self):
        """By executable. One that is just starting has no command line yet."""
        children = psutil.Process(self.popen.pid).children()
        return {command[3]: child for child in children if (command := child.cmdline())}

    def wait(self):
        self.domain.until(lambda: self.popen.poll() is not None)
        return self.popen.returncode

    def interrupt(self):
        self.popen.send_signal(signal.SIGINT)
        return self.wait()

    def end(self):
        """rclpy's own signal handler wakes `spin` before it shuts down, so a node can miss it."""
        self.popen.terminate()
        with suppress(subprocess.TimeoutExpired):
            self.popen.wait(15)
        self.popen.kill()


class Domain:
    def __init__(self, folder):
        self.folder, self._processes = folder, []
        worker = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0")[2:])
        self.number = 20 + worker % 8 * 10 + next(_domains) % 10
        self._nodes = []
        self.node = self._join("test")
        self._executor = fastest_executor(self.node.context)
        self._executor.add_node(self.node)
        self._clients = {}
        self.seen = defaultdict(list)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self._processes:
            process.end()
            print(process.output)
        self._executor.shutdown()
        for node in self._nodes:
            node.destroy_node()
            node.context.shutdown()

    def _join(self, name):
        with pytest.MonkeyPatch.context() as patch:  # the product keeps its own settings
            patch.setenv(PROFILE_VARIABLE, str(QUICK_DISCOVERY))
            context = rclpy.Context()
            context.init(domain_id=self.number)
            self._nodes.append(rclpy.create_node(name, context=context))
        return self._nodes[-1]

    def start(self, name, *arguments, stdin=subprocess.DEVNULL):
        if "launch" in arguments and not any(str(each).startswith("port:=") for each in arguments):
            arguments = *arguments, f"port:={free_port()}"
        self._processes.append(Process(self, name, arguments, stdin))
        return self._processes[-1]

    def launch(self, name="run", stdin=subprocess.DEVNULL, **arguments):
        """Double underscores stand for dots. Ideal, unless it or its `config` says."""
        ideal = {} if "config" in arguments else {"conditions": "ideal"}
        arguments = {"out": name, "rviz": False, "vcu__ready_s": 0.2, **ideal, **arguments}
        if arguments.get("interface") == "can":
            arguments.setdefault("vcu__siren_s", 0.2)
        pairs = (f"{key.replace('__', '.')}:={value}" for key, value in arguments.items())
        return self.start(name, "-m", "fsai_sim", "launch", *pairs, stdin=stdin)

    def watch(self, topic, prefix=""):
        """The list that the topic's messages are appended to."""
        received = self.seen[prefix + topic.name]
        self.node.create_subscription(topic.type, prefix + topic.name, received.append, topic.qos)
        return received

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE_S
        while not (value := condition()):
            assert time.monotonic() < deadline, "gave up waiting"
            self._executor.spin_once(0.02)
        return value

    def call(self, name, service=Trigger, /, **fields):
        if name not in self._clients:
            self._clients[name] = self.node.create_client(service, name)
        self.until(self._clients[name].service_is_ready)
        answer = self._clients[name].call_async(service.Request(**fields))
        self.until(answer.done)
        return answer.result()

    def until_moving(self, states, speed=3.0):
        self.until(lambda: states and states[-1].vx > speed)
