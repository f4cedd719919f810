"""The car: its parameters, dynamics, actuators and VCU."""
