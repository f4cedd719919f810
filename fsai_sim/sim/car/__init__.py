"""The car's side of a race: its VCU, its actuators, and the start and finish procedures."""
