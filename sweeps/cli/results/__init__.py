"""The commands that show a sweep's results."""
