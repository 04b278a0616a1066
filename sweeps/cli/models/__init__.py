"""The commands that list, train, run, score and register models."""
