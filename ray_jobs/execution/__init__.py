"""Running cells on Ray Tune's actors."""
