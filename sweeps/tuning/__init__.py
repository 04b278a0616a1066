"""Searching for settings with Optuna, on dev data."""
