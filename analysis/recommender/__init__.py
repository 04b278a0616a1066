"""Advice for a domain, from the evidence of finished sweeps."""
