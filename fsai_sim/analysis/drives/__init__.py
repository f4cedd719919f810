"""A team's own topics, from a bag or a running car, as observations."""
