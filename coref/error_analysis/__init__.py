"""A response's errors by kind, and the F1 that each kind costs."""
