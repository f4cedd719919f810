"""A controller on a real car. The guard and the stack are separate processes."""
