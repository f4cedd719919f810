"""Runs a program with its SocketCAN calls led to the simulator by a preloaded library."""

import hashlib
import logging
import os
import platform
import re
import shutil
import signal
import struct
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NoReturn

from fsai_sim.support.errors import InputError, prefix_errors
from fsai_sim.vehicle.can.bus import local_address

_SOURCES = sorted(Path(__file__).parent.glob("shim*.[ch]"))
_FLAGS = ("-std=gnu11", "-O2", "-shared", "-fPIC", "-fvisibility=hidden", "-pthread")
_ELF_64_LITTLE = b"\x7fELF\x02\x01"
_PT_INTERP = struct.pack("<I", 3)


def build_library() -> Path:
    """Compiles it on first use. A home folder may be shared with a container of another libc."""
    key = repr((_FLAGS, platform.machine(), platform.libc_ver())).encode()
    digest = hashlib.sha256(key + b"".join(path.read_bytes() for path in _SOURCES)).hexdigest()
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "fsai_sim"
    if re.search(r"[\s:]", str(cache)):
        raise InputError(f"{cache}: LD_PRELOAD cannot hold a space or colon; set XDG_CACHE_HOME")
    library = cache / f"can_shim_{digest[:16]}.so"
    if not library.exists():
        if not shutil.which("cc"):
            raise InputError("can exec needs a C compiler, cc: install gcc and libc6-dev")
        with prefix_errors(cache):
            cache.mkdir(parents=True, exist_ok=True)
            # Renamed into place, so that a program started meanwhile never loads half a file.
            with tempfile.TemporaryDirectory(dir=cache) as folder:
                _compile(Path(folder, library.name)).replace(library)
    return library


def redirected(environment: Mapping[str, str], channel: str) -> dict[str, str]:
    """The environment in which a program and its children find the simulator's bus."""
    return {
        **environment,
        "LD_PRELOAD": f"{environment.get('LD_PRELOAD', '')}:{build_library()}".lstrip(":"),
        "FSAI_CAN_CHANNEL": channel,
        "FSAI_CAN_ADDRESS": local_address(channel),
    }


def execute(command: Sequence[str], channel: str) -> NoReturn:
    """Replaces this process, so the signals and the exit status are the program's own."""
    if not (program := shutil.which(command[0])):
        cause = "not an executable file" if os.path.exists(command[0]) else "no such program"
        if "/" not in command[0] and shutil.which(f"./{command[0]}"):
            cause = f"not on PATH; write ./{command[0]}"
        raise InputError(f"{command[0]}: {cause}")
    environment = redirected(_given_environment(), channel)
    if os.access(program, os.R_OK) and _is_static(program):
        logging.warning("%s is linked statically, so its CAN sockets are not redirected", program)
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores them, and exec would keep that
        signal.signal(number, signal.SIG_DFL)
    with prefix_errors(command[0]):
        os.execve(program, list(command), environment)


def _compile(library: Path) -> Path:
    sources = [path for path in _SOURCES if path.suffix == ".c"]
    done = subprocess.run(
        ["cc", *_FLAGS, "-o", library, *sources, "-ldl"],
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )
    if done.returncode:
        cause = re.search(r".*error.*", done.stderr)
        raise InputError(f"cc failed: {cause[0] if cause else done.stderr[-200:]}")
    return library


def _given_environment() -> dict[str, str]:
    """As the user gave it, without what Python and `fsai` have set for themselves since."""
    entries = os.fsdecode(Path("/proc/self/environ").read_bytes()).split("\0")
    return {name: value for name, _, value in (e.partition("=") for e in entries) if name}


def _is_static(program: str) -> bool:
    """An ELF file that names no loader."""
    with open(program, "rb") as file:
        head = file.read(1 << 16)
    if len(head) < 64 or not head.startswith(_ELF_64_LITTLE):
        return False
    start, size, count = struct.unpack_from("<32xQ14xHH", head)
    return not any(head.startswith(_PT_INTERP, start + i * size) for i in range(count))
