"""One race: its configuration, the world, the referee, the in-process loop and the run folder."""
