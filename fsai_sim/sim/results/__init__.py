"""What a race came to, as result.json holds it."""
