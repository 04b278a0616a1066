"""Finding or starting Ray, and sizing actors for its nodes."""
