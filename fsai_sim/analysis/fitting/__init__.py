"""A car's parameters from a log of its driving."""
