"""A controller on a real car: when it may drive, how fast, and when it has finished."""
