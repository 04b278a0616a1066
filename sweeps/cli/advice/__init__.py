"""The commands that advise on a new domain, and keep the evidence for that."""
