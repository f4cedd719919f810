"""Nodes that speak another interface, so that a team's stack runs unchanged."""
