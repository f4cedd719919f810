"""One run of the city: its configuration, its loop and its folder."""
