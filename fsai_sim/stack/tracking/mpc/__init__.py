"""Model predictive control along a trajectory."""
