"""Intervals and tests for few seeds. Nothing here knows of strategies or spans."""
