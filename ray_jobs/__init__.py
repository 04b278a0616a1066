"""Runs trials on Ray, and keeps their results in MLflow."""
