"""The nodes of the city."""
