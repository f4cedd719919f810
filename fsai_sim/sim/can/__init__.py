"""The car's end of the CAN bus."""
