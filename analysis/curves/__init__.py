"""Learning curves, and what they say at equal spans and at equal hours."""
