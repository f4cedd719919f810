"""What goes wrong in a race on purpose. No stack is told of it."""
