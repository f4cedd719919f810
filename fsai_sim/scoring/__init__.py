"""Every comparison with the truth, from one feed of events. docs/scores.md gives the methods."""
