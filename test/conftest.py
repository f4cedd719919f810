import os

import pytest
from hypothesis import settings

from helpers import eufs_file, stadium

os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture
def oval(tmp_path):
    """The path of a 110 m circuit."""
    return eufs_file(tmp_path / "oval.csv", *stadium())
