"""The node that runs a controller."""
