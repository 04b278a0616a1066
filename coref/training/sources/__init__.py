"""How the shipped source models are made: `python -m coref.training.sources FAMILY`."""
