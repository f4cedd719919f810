import importlib.util

import pytest

HAS_ROS = all(map(importlib.util.find_spec, ("rclpy", "fsai_sim.msg")))


def pytest_pycollect_makemodule(module_path, parent):
    return None if HAS_ROS else _NeedsRos.from_parent(parent, path=module_path)


def pytest_collection_modifyitems(items):
    """The longest starts first, so that the other workers are not left waiting for it."""
    items.sort(key=lambda item: item.path.name != "test_tutorial.py")


class _NeedsRos(pytest.Module):
    def collect(self):
        pytest.skip("needs rclpy and the built messages; ./run test provides both")


@pytest.fixture
def ros(tmp_path):
    """A ROS domain of the test's own. Whatever was started in it is ended afterwards."""
    from harness import Domain

    with Domain(tmp_path) as domain:
        yield domain
