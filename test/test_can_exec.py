"""`fsai can exec`: real child processes on a LocalBus."""

import os
import select
import signal
import subprocess
import sys
import textwrap
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from fsai_sim.vehicle.can.bus import Frame, LocalBus, join_bus
from fsai_sim.vehicle.can.settings import CanSettings
from fsai_sim.vehicle.can.shim import build_library, redirected
from helpers import child_environment

CHANNEL = f"test{os.getpid()}"
FSAI = [sys.executable, "-m", "fsai_sim"]
PATIENCE_S = 30
PRELUDE = """
import errno, os, select, socket, struct, sys, time
from socket import *
def pack(id_, data=b""): return struct.pack("=IB3x8s", id_, len(data), data)
def id_of(packet): return struct.unpack("=I12x", packet)[0]
def opened(name="can0"):
    s = socket(AF_CAN, SOCK_RAW, CAN_RAW)
    s.bind((name,))
    return s
def error_of(call, *arguments):
    try: call(*arguments)
    except OSError as error: return error.errno or type(error)
"""
C_CLIENT = """
#include <linux/can.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>
int main(int count, char **arguments) {
    int fd = socket(PF_CAN, SOCK_RAW, CAN_RAW);
    struct ifreq name = {.ifr_name = "can1"};
    if (ioctl(fd, SIOCGIFINDEX, &name)) return 1;
    struct sockaddr_can address = {AF_CAN, name.ifr_ifindex}, from;
    if (bind(fd, (struct sockaddr *)&address, sizeof address)) return 2;
    struct can_frame frame = {.can_id = 1};
    socklen_t size = sizeof from;
    struct timeval stamp = {0};
    if (write(fd, &frame, 16) != 16 || read(fd, &frame, 16) != 16 || frame.can_id != 2) return 3;
    if (write(fd, &frame, 16) != 16) return 4;
    if (recvfrom(fd, &frame, 15 + count, 0, (struct sockaddr *)&from, &size) != 16) return 5;
    if (from.can_family != AF_CAN || from.can_ifindex != name.ifr_ifindex) return 6;
    return ioctl(fd, SIOCGSTAMP, &stamp) || !stamp.tv_sec;
}
"""


@pytest.fixture(scope="module", autouse=True)
def cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def bus():
    with closing(LocalBus(CHANNEL)) as served:
        yield served


@pytest.fixture
def start():
    """Starts a Python script, or a command, with the library preloaded."""
    with ExitStack() as stack:

        def started(command):
            if isinstance(command, str):
                command = [sys.executable, "-u", "-c", PRELUDE + textwrap.dedent(command)]
            pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
            child = subprocess.Popen(command, env=redirected(os.environ, CHANNEL), **pipes)
            stack.enter_context(child)
            stack.callback(child.kill)
            return child

        yield started


def heard(bus, count):
    frames, deadline = [], time.monotonic() + PATIENCE_S
    while len(frames) < count and time.monotonic() < deadline:
        frames += bus.receive(0.01)
    return frames


def answer_to_end(bus, child):
    """Each frame gets a reply with the next id. Returns the child's output, if it succeeds."""
    deadline = time.monotonic() + PATIENCE_S
    while child.poll() is None and time.monotonic() < deadline:
        bus.send([Frame(frame.id + 1, frame.data) for frame in bus.receive(0.01)])
    out, errors = child.communicate(timeout=1)
    assert child.returncode == 0, errors.decode()
    return (out + errors).decode()


def next_line(child):
    assert select.select([child.stdout], [], [], PATIENCE_S)[0]
    return child.stdout.readline().decode().strip()


def fsai_can(*arguments, cwd=None, **variables):
    environment = child_environment(**variables)
    command = [*FSAI, "can", *map(str, arguments)]
    return subprocess.run(command, env=environment, cwd=cwd, capture_output=True, text=True)


RAW_SOCKETS = {
    "addresses": """
        s = opened("vcan3")
        assert s.getsockname() == ("vcan3",)
        s.sendto(pack(1, b"abc"), ("vcan3",))
        assert s.recvfrom(72) == (pack(2, b"abc"), ("vcan3",))
        assert if_indextoname(if_nametoindex("can7")) == "can7"
        assert error_of(opened, "lo") == error_of(opened, "cna0") == errno.ENODEV
    """,
    "waiting": """
        s = opened()
        s.setblocking(False)
        assert error_of(s.recv, 16) == errno.EAGAIN
        s.settimeout(0.01)
        assert error_of(s.recv, 16) is TimeoutError
        import selectors
        for kind in selectors.SelectSelector, selectors.PollSelector, selectors.EpollSelector:
            waiter = kind()
            waiter.register(s, selectors.EVENT_READ)
            assert not waiter.select(0)
            s.send(pack(1))
            assert waiter.select() and s.recv(16) == pack(2)
    """,
    "asyncio": """
        import asyncio
        async def main():
            s, loop = opened(), asyncio.get_running_loop()
            s.setblocking(False)
            await loop.sock_sendall(s, pack(1))
            assert await loop.sock_recv(s, 16) == pack(2)
        asyncio.run(main())
    """,
    "filters": """
        s = opened()
        def passed(*filters):
            packed = struct.pack(f"={len(filters)}I", *filters)
            s.setsockopt(SOL_CAN_RAW, CAN_RAW_FILTER, packed)
            assert s.getsockopt(SOL_CAN_RAW, CAN_RAW_FILTER, 64) == packed
            for id_ in 0x510, 0x520, 0x521, 0x520 | CAN_EFF_FLAG, 0x7FF:
                s.send(pack(id_ - 1))
            return list(iter(lambda: id_of(s.recv(16)), 0x7FF))
        assert passed(0x520, 0x7F0 | CAN_EFF_FLAG, 0x7FF, 0x7FF) == [0x520, 0x521]
        assert passed(0x520 | 0x20000000, 0x7FF) == [0x510, 0x521]  # inverted
        s.setsockopt(SOL_CAN_RAW, CAN_RAW_JOIN_FILTERS, 1)
        assert passed(1, 1, 0x400, 0x400) == [0x521]
        assert error_of(s.setsockopt, SOL_CAN_RAW, CAN_RAW_FILTER, b"abc") == errno.EINVAL
        assert error_of(s.setsockopt, SOL_CAN_RAW, 99, 1) == errno.ENOPROTOOPT
    """,
    "dup and close": """
        first = opened()
        s = socket(fileno=os.dup(first.fileno()))
        first.close()
        assert (s.family, s.type, s.getsockname()) == (AF_CAN, SOCK_RAW, ("can0",))
        s.send(pack(1))
        assert s.recv(16) == pack(2)
        s.close()
        while len(os.listdir("/proc/self/task")) > 1:
            time.sleep(0.01)
        assert len(os.listdir("/proc/self/fd")) == 4
    """,
    "several sockets": """
        a, b, unbound = opened("can0"), opened("vcan0"), socket(AF_CAN, SOCK_RAW, CAN_RAW)
        for s, other in (b, a), (a, b):
            s.send(pack(1))
            assert [id_of(end.recv(16)) for end in (other, other, s)] == [1, 2, 2]
        assert error_of(unbound.recv, 16, MSG_DONTWAIT) == errno.EAGAIN
    """,
    "other sockets": """
        assert if_nametoindex("lo") == 1
        s = socket(AF_INET, SOCK_DGRAM)
        can = opened()
        s.bind(("127.0.0.1", 0))
        s.sendto(b"0123456789", s.getsockname())
        assert s.recvfrom(16) == (b"0123456789", s.getsockname())
    """,
    "python-can": """
        import can
        wanted = [{"can_id": 0x520, "can_mask": 0x7FE}]
        with can.Bus("can0", "socketcan", can_filters=wanted, receive_own_messages=True) as bus:
            for id_ in 0x100, 0x520:
                bus.send(can.Message(arbitration_id=id_, data=b"ab", is_extended_id=False))
            got = [bus.recv(), bus.recv()]
        assert [(m.arbitration_id, m.is_rx, m.data, m.channel) for m in got] == [
            (0x520, False, b"ab", "can0"), (0x521, True, b"ab", "can0")]
        assert abs(got[1].timestamp - time.time()) < 60
    """,
}


@pytest.mark.parametrize("name", RAW_SOCKETS)
def test_sockets_act_as_socketcans_do(bus, start, name):
    if name == "python-can":
        pytest.importorskip("can")
    assert answer_to_end(bus, start(RAW_SOCKETS[name])) == ""


def test_what_the_bus_cannot_carry_is_said(bus, start):
    child = start("""
        assert error_of(socket, AF_CAN, SOCK_DGRAM, CAN_BCM) == errno.EPROTONOSUPPORT
        s = opened()
        for packet in bytes(72), bytes(8), pack(1):
            s.send(packet)
        assert s.recv(16) == pack(2)
    """)
    first, second = answer_to_end(bus, child).splitlines()
    assert "only CAN_RAW" in first
    assert "72 bytes" in second


def test_a_c_program_is_served_and_a_static_one_is_warned_of(bus, start, tmp_path):
    build = ["cc", "-O2", "-D_FORTIFY_SOURCE=2", "-xc", "-", "-o", tmp_path / "client"]
    subprocess.run(build, input=C_CLIENT, text=True, check=True)
    assert answer_to_end(bus, start([tmp_path / "client"])) == ""
    subprocess.run([*build, "-static"], input="int main() { return 3; }", text=True, check=True)
    done = fsai_can("exec", tmp_path / "client")
    assert done.returncode == 3
    assert "linked statically" in done.stderr


def test_the_bus_is_quiet_while_no_simulator_is_there(start):
    child = start("""
        s = opened()
        for _ in range(3):
            for _ in range(2000):
                s.send(pack(1))
            s.settimeout(0.1)
            assert error_of(s.recv, 16) is TimeoutError
            s.settimeout(None)
            print("quiet")
            s.send(pack(id_of(s.recv(16)) + 1))
            input()
    """)
    for id_ in 0x10, 0x20, 0x30:
        assert next_line(child) == "quiet"
        with closing(LocalBus(CHANNEL)) as bus:
            deadline = time.monotonic() + PATIENCE_S
            while not bus.is_connected and time.monotonic() < deadline:
                bus.receive(0.01)
            bus.send([Frame(id_, b"")])
            assert heard(bus, 1) == [Frame(id_ + 1, b"")]
        os.write(child.stdin.fileno(), b"\n")
    assert child.wait(PATIENCE_S) == 0


def test_writes_go_on_while_the_simulator_does_not_read(bus, start):
    assert start("s = opened()\nfor _ in range(5000): s.send(pack(1))").wait(PATIENCE_S) == 0


@pytest.mark.parametrize("ending", ["s.close()", "sys.exit()", "os._exit(0)"])
def test_the_last_frames_of_a_program_arrive(bus, start, ending):
    child = start(f"s = opened()\nfor i in range(100): s.send(pack(i))\n{ending}")
    assert child.wait(PATIENCE_S) == 0
    assert [frame.id for frame in heard(bus, 100)] == list(range(100))


def test_the_last_frames_of_a_program_that_left_some_unread_arrive(bus):
    with closing(join_bus(CanSettings(channel=CHANNEL))) as program:
        bus.receive()
        bus.send([Frame(1, b"")])
        program.send([Frame(2, b"")])
    assert bus.receive() == [Frame(2, b"")]


def test_a_forked_child_keeps_the_socket_after_its_parent_ends(bus, start):
    child = start("""
        s, parent = opened(), os.getpid()
        if os.fork():
            sys.exit()
        while os.getppid() == parent:
            time.sleep(0.01)
        s.send(pack(1))
        s.send(pack(id_of(s.recv(16)) + 1))
    """)
    assert heard(bus, 1) == [Frame(1, b"")]
    bus.send([Frame(2, b"")])
    assert heard(bus, 1) == [Frame(3, b"")]
    assert child.wait() == 0


def test_the_children_of_a_launch_hear_each_other(bus):
    sender = PRELUDE + "opened('vcan0').send(pack(7))"
    launch = PRELUDE + textwrap.dedent(f"""
        import subprocess
        s = opened({CHANNEL!r})
        subprocess.run([sys.executable, "-c", {sender!r}])
        print(id_of(s.recv(16)), id_of(s.recv(16)))
    """)
    command = [*FSAI, "can", "exec", "--channel", CHANNEL, "--", sys.executable, "-c", launch]
    pipes = dict.fromkeys(("stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, env=child_environment(), **pipes) as child:
        try:
            assert answer_to_end(bus, child) == "7 8\n"
        finally:
            child.kill()


def test_the_program_has_its_own_arguments_environment_status_and_signals():
    script = 'echo "$0 $LD_PRELOAD ${OPENBLAS_NUM_THREADS-}"; exit 7'
    done = fsai_can("exec", "sh", "-c", script, "--help", LD_PRELOAD="libm.so.6")
    threads = child_environment().get("OPENBLAS_NUM_THREADS", "")
    assert (done.returncode, done.stderr) == (7, "")
    assert done.stdout == f"--help libm.so.6:{build_library()} {threads}\n"
    assert fsai_can("exec", "--", "sh", "-c", "kill -PIPE $$").returncode == -signal.SIGPIPE


def test_two_first_uses_at_once_leave_one_library(tmp_path):
    with ThreadPoolExecutor() as pool:
        runs = pool.map(lambda _: fsai_can("exec", "true", XDG_CACHE_HOME=str(tmp_path)), range(2))
    assert [(done.returncode, done.stderr) for done in runs] == [(0, "")] * 2
    assert len(list((tmp_path / "fsai_sim").iterdir())) == 1


@pytest.mark.parametrize(
    ("arguments", "variables", "cause"),
    [
        (["nothing_of_this_name"], {}, "no such program"),
        (["/"], {}, "not an executable file"),
        (["--channel", "a/b", "true"], {}, "--channel"),
        (["/bin/true"], {"PATH": "/nowhere", "XDG_CACHE_HOME": "new"}, "needs a C compiler"),
        (["true"], {"XDG_CACHE_HOME": "a b"}, "set XDG_CACHE_HOME"),
    ],
)
def test_a_mistake_is_one_line(tmp_path, arguments, variables, cause):
    done = fsai_can("exec", *arguments, cwd=tmp_path, **variables)
    assert done.returncode == 2
    assert cause in done.stderr
    assert done.stderr.count("\n") == 1


def test_the_dbc_is_found_and_copied_but_overwrites_nothing(tmp_path):
    source, copy = Path(fsai_can("dbc").stdout.strip()), tmp_path / "car.dbc"
    assert fsai_can("dbc", "-o", copy).returncode == 0
    assert copy.read_bytes() == source.read_bytes()
    assert "BO_ 1296" in copy.read_text()
    assert fsai_can("dbc", "-o", copy).returncode == 2
