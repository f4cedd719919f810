"""Pacing the simulated clock against the wall clock."""
