"""`fsai falsify`: searching for races that a stack fails, and shrinking them."""
