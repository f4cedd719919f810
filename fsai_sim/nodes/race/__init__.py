"""The nodes of a race."""
