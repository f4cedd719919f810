"""Builds message packages for rclpy, against the wheels: build_messages.py PREFIX FOLDER...

colcon runs nine generators and compiles some two hundred files, most of them for C++ nodes, which
the wheels cannot have. This runs ROS's own generators for C and Python, and makes one library.
"""

import gc
import json
import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from functools import cache
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import rosidl_generator_c
import rosidl_generator_py
import rosidl_generator_type_description
import rosidl_parser.parser
import rosidl_typesupport_c
import rosidl_typesupport_fastrtps_c
import rosidl_typesupport_introspection_c
from rosidl_adapter import convert_to_idl

ROS = Path(sys.prefix)
DEPENDENCIES = "builtin_interfaces", "geometry_msgs", "service_msgs", "std_msgs"
# Fast DDS serialises with the first, and announces a type with the second.
TYPE_SUPPORTS = "rosidl_typesupport_fastrtps_c", "rosidl_typesupport_introspection_c"
C_PARTS = "rosidl_generator_c", *TYPE_SUPPORTS
LIBRARIES = [
    *(
        f"{package}__{part}"
        for package in DEPENDENCIES
        for part in (*C_PARTS, "rosidl_generator_py")
    ),
    *TYPE_SUPPORTS,
    "rosidl_typesupport_c",
    "rosidl_typesupport_fastrtps_cpp",
    "rosidl_runtime_c",
    "rcutils",
    "fastcdr",
]


def build(source: Path, prefix: Path, work: Path) -> None:
    package = ElementTree.parse(source / "package.xml").findtext("name", "")
    share, module = prefix / "share" / package, prefix / "python" / package
    generated = work / package
    _generate(package, source, share, generated)
    for file in generated.glob("*/*.py"):
        (module / file.parent.name).mkdir(parents=True, exist_ok=True)
        shutil.copy(file, module / file.parent.name)
    (module / "__init__.py").touch()
    (module / "py.typed").touch()  # or mypy does not see that `msg` is part of the package
    library = module / f"{package}_s__rosidl_typesupport_c.so"
    _compile(generated, library)
    for support in TYPE_SUPPORTS:  # ROS opens each by this name
        _made(prefix / "lib").joinpath(f"lib{package}__{support}.so").symlink_to(library)
    _made(prefix / "share/ament_index/resource_index/packages").joinpath(package).touch()
    for name in ("package.xml", "config", "rviz"):
        if (source / name).exists():
            (share / name).symlink_to(source / name)
    if (source / "launch").is_dir():
        for file in source.glob("launch/*.py"):  # `ros2 launch` does not look in a linked folder
            _made(share / "launch").joinpath(file.name).symlink_to(file)
        _write_node_scripts(source, _made(prefix / "lib" / package))


def _write_node_scripts(source: Path, folder: Path) -> None:
    """For `ros2 run` and `ros2 launch`, should they be added to the wheels."""
    cmake = (source / "CMakeLists.txt").read_text("utf-8")
    for node in cmake.partition("foreach(node")[2].partition(")")[0].split():
        (folder / node).write_text(
            f'#!/bin/sh\nexec python -m fsai_sim.nodes {node} "$@"\n', "utf-8"
        )
        (folder / node).chmod(0o755)


def _generate(package: str, source: Path, share: Path, generated: Path) -> None:
    files = sorted([*source.glob("msg/*.msg"), *source.glob("srv/*.srv")])
    names = [file.relative_to(source) for file in files]
    for name in names:
        convert_to_idl(source, package, name, share)
        shutil.copy(source / name, share / name)
    idls = [name.with_suffix(".idl") for name in names]
    common = {
        "package_name": package,
        "idl_tuples": [f"{share}:{idl}" for idl in idls],
        "include_paths": [f"{name}:{ROS / 'share' / name}" for name in DEPENDENCIES],
        "ros_interface_files": list(map(str, files)),
        "type_description_tuples": [f"{idl}:{share / idl.with_suffix('.json')}" for idl in idls],
        "target_dependencies": [],
    }

    def arguments(generator: str, out: Path = generated) -> str:
        file = _made(generated) / f"{generator}.json"
        templates = ROS / "share" / generator / "resource"
        given = common | {"output_dir": str(out), "template_dir": str(templates)}
        file.write_text(json.dumps(given), "utf-8")
        return str(file)

    rosidl_generator_type_description.generate_type_hash(arguments("hashes", share))
    rosidl_generator_c.generate_c(arguments("rosidl_generator_c"))
    rosidl_typesupport_c.generate_c(arguments("rosidl_typesupport_c"), TYPE_SUPPORTS)
    rosidl_typesupport_fastrtps_c.generate_typesupport_fastrtps_c(arguments(TYPE_SUPPORTS[0]))
    # Its sources have the same names as rosidl_generator_c's.
    apart = generated / "introspection" / package
    rosidl_typesupport_introspection_c.generate_c(arguments(TYPE_SUPPORTS[1], apart))
    rosidl_generator_py.generate_py(arguments("rosidl_generator_py"), ["rosidl_typesupport_c"])
    for part in C_PARTS:
        header = f"{part}__visibility_control.h"
        text = (ROS / "share" / part / "resource" / f"{header}.in").read_text("utf-8")
        text = text.replace("@PROJECT_NAME@", package)
        text = text.replace("@PROJECT_NAME_UPPER@", package.upper())
        (generated / "msg" / header).write_text(text, "utf-8")


def _compile(generated: Path, library: Path) -> None:
    """Reading the headers is most of the work, so the sources of a language are one unit."""
    # These define the same static names, and are quick.
    units = sorted(generated.rglob("*__description.c"))
    for suffix in ("c", "cpp"):
        sources = sorted({*generated.rglob(f"*.{suffix}")} - {*units})
        units.append(generated.with_suffix(f".{suffix}"))
        units[-1].write_text("".join(f'#include "{file}"\n' for file in sources), "utf-8")
    headers = [generated.parent, generated / "introspection", ROS / "include"]
    headers += [ROS / "include" / name for name in (*DEPENDENCIES, "rcutils", "rmw")]
    headers += ROS.glob("include/rosidl_*")
    headers += [Path(sysconfig.get_path("include")), Path(np.get_include())]
    flags = ["-fPIC", "-w", "-pipe", *(f"-I{path}" for path in headers)]
    compile_c = [os.environ.get("CC", "cc"), *flags, "-c", *units[:-1]]
    subprocess.run(compile_c, cwd=generated, check=True)
    link = [os.environ.get("CXX", "c++"), *flags, "-std=gnu++17", "-shared", "-o", library]
    link += [units[-1], *generated.glob("*.o"), f"-L{ROS / 'lib'}", "-Wl,--as-needed"]
    subprocess.run([*link, *(f"-l{name}" for name in LIBRARIES)], check=True)


def _write_setup_script(prefix: Path) -> None:
    paths = {
        "AMENT_PREFIX_PATH": prefix,
        "LD_LIBRARY_PATH": prefix / "lib",
        "PYTHONPATH": prefix / "python",
    }
    lines = [
        f"export {name}={shlex.quote(str(path))}${{{name}:+:${name}}}\n"
        for name, path in paths.items()
    ]
    (prefix / "local_setup.bash").write_text("".join(lines), "utf-8")


def _made(folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    return folder


if __name__ == "__main__":
    gc.disable()
    # Each generator parses every file, and the parser is slower than any of them.
    rosidl_parser.parser.parse_idl_string = cache(rosidl_parser.parser.parse_idl_string)
    prefix, *folders = (Path(argument).resolve() for argument in sys.argv[1:])
    for folder in folders:
        with tempfile.TemporaryDirectory(dir=_made(prefix)) as work:
            build(folder, prefix, Path(work))
    _write_setup_script(prefix)
