"""The fuzzy driver: its rule base, the compiled inference, the controller and its plots."""
