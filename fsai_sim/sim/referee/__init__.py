"""The rules, and the referee who applies them to the true state of the car."""
