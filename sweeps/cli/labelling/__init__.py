"""The commands of a labelling project."""
