"""Released paths of what is now in `fsai_sim.stack`. Nothing in the package imports them."""
