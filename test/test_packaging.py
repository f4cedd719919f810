import configparser
import os
import shutil
import subprocess
import sys
import zipfile

from fsai_sim.controllers.registry import BUILT_IN, ENTRY_POINT_GROUP, find_controller
from fsai_sim.stack.registry import STAGES
from helpers import ROOT

# The wheel's sources are the checkout's, so it need not compile the kernels again.
LOCATOR = """
from numba.core.caching import UserProvidedCacheLocator

class InCheckout(UserProvidedCacheLocator):
    def __init__(self, function, file):
        super().__init__(function, file.replace({site!r}, {root!r}))
"""


def test_a_built_wheel_races_outside_the_checkout_without_ros(tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    shutil.copytree(
        ROOT, source, ignore=shutil.ignore_patterns(".*", "runs", "build", "install", "log")
    )
    build = "from setuptools.build_meta import build_wheel; build_wheel('..')"
    subprocess.run([sys.executable, "-c", build], cwd=source, check=True, capture_output=True)
    shutil.rmtree(source)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(site)

    points = configparser.ConfigParser(delimiters="=")
    points.read(next(site.glob("*.dist-info")) / "entry_points.txt")
    assert dict(points[ENTRY_POINT_GROUP]) == BUILT_IN
    for stages in STAGES.values():
        assert dict(points[stages.group]) == stages.built_in
    script = (
        "import sys, atexit, fsai_sim.cli.main as cli;"
        "atexit.register(lambda: print(cli.__file__, 'rclpy' in sys.modules)); cli.main()"
    )
    (site / "kernels.py").write_text(LOCATOR.format(site=str(site), root=str(ROOT)))
    locators = {"NUMBA_CACHE_LOCATOR_CLASSES": "kernels.InCheckout,InTreeCacheLocator"}
    paths = os.pathsep.join([str(site), os.environ.get("PYTHONPATH", "")])
    command = [
        sys.executable,
        "-c",
        script,
        "race",
        "--vehicle",
        "ads_dv_2026",
        "--sensors",
        "noiseless",
        "--map=known",
    ]
    done = subprocess.run(
        command,
        cwd=tmp_path,
        env={**os.environ, "PYTHONPATH": paths, **locators},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout.endswith(f"{site}/fsai_sim/cli/main.py False\n")


def test_another_package_registers_a_controller_by_entry_point(tmp_path, monkeypatch):
    metadata = tmp_path / "team-1.0.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text("Name: team\nVersion: 1.0\n")
    (metadata / "entry_points.txt").write_text(f"[{ENTRY_POINT_GROUP}]\nours = drivers:Parked\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert find_controller("ours").__name__ == "Parked"
