"""Learning the actual car while it drives."""
