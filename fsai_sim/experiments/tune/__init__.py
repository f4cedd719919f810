"""The search for a controller's or a stage's best settings."""
