"""What a spec may say, and how one is read from a file and flags."""
