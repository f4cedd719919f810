import os
from importlib.util import find_spec

import pytest
from threadpoolctl import threadpool_limits

from helpers import eufs_file, stadium

os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
os.environ["FSAI_COMMAND_ID"] = ""  # which test comes to compile a kernel is chance: none says so
os.environ.pop("FSAI_COMMAND", None)
os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"  # as Humble always does
if os.environ.get("ROS_DISTRO") == "humble":
    os.environ["ROS_LOCALHOST_ONLY"] = "1"
if find_spec("hypothesis"):
    from hypothesis import settings

    settings.register_profile(
        "seeded", derandomize=True, deadline=None, max_examples=25, database=None
    )
    settings.load_profile("seeded")

# The modules of the extras in setup.py, which a workspace need not have.
EXTRAS = {
    "can",
    "cantools",
    "distributed",
    "gymnasium",
    "hypothesis",
    "onnx",
    "optuna",
    "pettingzoo",
    "playwright",
    "psutil",
    "stable_baselines3",
    "tensorboard",
    "torch",
    "vehiclemodels",
}


def _skip_for_an_extra(error):
    while error:
        if isinstance(error, ModuleNotFoundError) and (error.name or "").split(".")[0] in EXTRAS:
            pytest.skip(f"needs {error.name}, from the extras")
        error = error.__cause__


class _Module(pytest.Module):
    def collect(self):
        try:
            return super().collect()
        except self.CollectError as error:
            _skip_for_an_extra(error)
            raise


def pytest_pycollect_makemodule(module_path, parent):
    return _Module.from_parent(parent, path=module_path)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    try:
        return (yield)
    except Exception as error:
        _skip_for_an_extra(error)
        raise


pytest_runtest_setup = pytest_runtest_call


@pytest.fixture(scope="session", autouse=True)
def _one_blas_thread():
    """As in the product's own processes. Idle threads spin, and starve the other worker."""
    with threadpool_limits(1, "blas"):
        yield


@pytest.fixture
def oval(tmp_path):
    """The path of a 110 m circuit."""
    return eufs_file(tmp_path / "oval.csv", *stadium())
