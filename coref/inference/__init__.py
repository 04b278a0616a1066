"""A model put to use: on raw strings, in spaCy, and in a live conversation."""
