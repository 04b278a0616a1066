"""A project on disk: its folder, its journal of events, and their replay."""
