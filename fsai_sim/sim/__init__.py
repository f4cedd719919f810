"""The simulator: the car, its sensors and the referee, and the city."""
