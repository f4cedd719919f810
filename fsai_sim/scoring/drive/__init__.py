"""Scores of a real drive, where there is no truth: only what agrees with what."""
