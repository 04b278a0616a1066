"""What users launch: specs, presets and the command line."""
