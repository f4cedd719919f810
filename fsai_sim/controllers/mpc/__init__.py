"""The named stack `mpc`."""
