"""The live view: a page on a local address, which the visualizers serve."""
