"""The nodes that turn the true state into sensor messages."""
