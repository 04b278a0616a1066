"""Results tables: reading them as people save them, and checking them."""
