"""Running a team's `program` beside the graph."""
