"""The formats that hold coreference annotation: one module for each."""
