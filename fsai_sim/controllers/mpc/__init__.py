"""Model predictive control along a racing line, which it plans from its own map."""
