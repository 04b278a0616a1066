"""The commands that start sweeps and servers, and watch them."""
