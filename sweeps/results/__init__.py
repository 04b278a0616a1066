"""What is made of a stored sweep: tables, standings, evidence and rebuilt models."""
