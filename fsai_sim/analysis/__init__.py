"""After the race: bags, reports, replays and sweeps. None of it needs ROS."""
