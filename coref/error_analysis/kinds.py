"""The kinds of error. Imports no library."""

MISSED, EXTRA, BOUNDARY = "missed_mention", "extra_mention", "wrong_boundary"
MERGED, SPLIT = "merged_entities", "split_entities"

ERROR_KINDS = {
    MISSED: "Missed mentions",
    EXTRA: "Extra mentions",
    BOUNDARY: "Wrong boundaries",
    MERGED: "Merged entities",
    SPLIT: "Split entities",
}
"""Each kind, with its heading."""

CHANGE_KINDS = {
    "dropped_mention": "Dropped mentions",
    "added_mention": "Added mentions",
    "moved_boundary": "Moved boundaries",
    MERGED: "Merged entities",
    SPLIT: "Split entities",
}
"""The same kinds in the same order, between two models of which neither is known to be right."""
