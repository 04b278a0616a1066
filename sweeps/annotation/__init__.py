"""Starts labelling projects from flags and advice, serves their page, and words their status."""
