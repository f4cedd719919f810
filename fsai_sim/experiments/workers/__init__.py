"""Runs races in processes of their own, on this machine's cores or on a cluster."""
