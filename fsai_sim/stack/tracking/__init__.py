"""Trackers: the commands that follow a trajectory."""
