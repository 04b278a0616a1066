"""Learning from labels, whether they cover whole documents or a few spans."""
