"""What a sweep will cost: its work is counted, and speeds come from the store or from a sample."""
