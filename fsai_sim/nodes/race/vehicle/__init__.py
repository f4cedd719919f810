"""The car's node, which owns the clock."""
