"""Algorithm 1 with a person as the annotator: a labelling project, kept in a folder."""
