"""Trains the shipped models. `general`, `gum`, `multilingual` and `variants` are programs."""
