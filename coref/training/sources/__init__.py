"""How the shipped source models are made. `general`, `gum` and `multilingual` are programs."""
