"""A bag as files that other programs read: CSV, PNG and PCD, with labels."""
