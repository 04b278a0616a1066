"""Flags that several commands share, and what the commands do with them."""
