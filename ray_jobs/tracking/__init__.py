"""Sweeps in MLflow: an experiment for each sweep, and a run for each cell."""
