"""Many races from one file, and a recorded race driven again."""
