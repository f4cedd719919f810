"""What a driver is given: its briefing, the readings, and the sensors' settings."""
