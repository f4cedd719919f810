# Nothing goes wrong: for a sweep to compare the others with.
format: 1
events: []
