"""What a project measures: the F1 of its model, and the agreement and speed of its people."""
