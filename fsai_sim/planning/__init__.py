"""Where to drive, and how fast."""
