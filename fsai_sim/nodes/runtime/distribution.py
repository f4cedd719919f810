"""What differs between the ROS 2 distributions."""

import os
from importlib.util import find_spec
from typing import Any

from rclpy.executors import SingleThreadedExecutor

IS_HUMBLE = os.environ.get("ROS_DISTRO") == "humble"


def fastest_executor(context: Any = None) -> Any:
    """The plain one rebuilds its wait set for each message, at several times the cost."""
    if IS_HUMBLE or not find_spec("rclpy.experimental"):
        return SingleThreadedExecutor(context=context)
    from rclpy.experimental import EventsExecutor

    return EventsExecutor(context=context)
