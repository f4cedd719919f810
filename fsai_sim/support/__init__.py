"""What every other package builds on: the clock, geometry, compiling, files and settings."""
