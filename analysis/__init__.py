"""Tables in, decisions out."""
