"""What every node runs on: its process, its parameters, publishers and subscriptions."""
