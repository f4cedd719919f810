"""The parts of a race's configuration, and how they depend on each other."""
