"""Logs of driving, read as loggers save them."""
