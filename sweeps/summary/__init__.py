"""What a launch leaves in MLflow besides its cells."""
