"""A race, as markers for RViz."""
