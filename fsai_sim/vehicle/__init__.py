"""The car: its parameters, dynamics, actuators and control unit."""
