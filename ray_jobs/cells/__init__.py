"""The pieces of work that a sweep is made of, and the inputs that they carry to actors."""
