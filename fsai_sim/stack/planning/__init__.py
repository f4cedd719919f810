"""Planners: where to drive, and how fast."""
