"""Pretrained encoders, and the cache of their word features."""
