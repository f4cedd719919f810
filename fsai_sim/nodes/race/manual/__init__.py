"""The nodes that let a person drive."""
