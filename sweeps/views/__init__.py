"""Clusters and errors as a person reads them."""
