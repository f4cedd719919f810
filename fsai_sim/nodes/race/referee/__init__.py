"""The node that judges and scores the race."""
