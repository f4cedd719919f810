"""Bags and logs in; tables and fitted cars out. None of it needs ROS."""
