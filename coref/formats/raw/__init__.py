"""Text with no annotation: its formats, and its division into sentences and words."""
