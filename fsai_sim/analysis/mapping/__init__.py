"""From a recorded drive to a track, and to the settings of the sensors that saw it."""
