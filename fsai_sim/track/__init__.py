"""Tracks: the model, the generator, the event layouts, file formats and lane recovery."""
