"""One race: its configuration, the in-process loop and the run folder."""
