"""Recorded sensors fed to a driver in open loop: the car goes where it went, whatever is asked."""
