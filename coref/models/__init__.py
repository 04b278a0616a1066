"""ICoref and C2F: one span scorer, two linkers, one saved format."""
