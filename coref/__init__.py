"""Documents, corpora, metrics, models and active learning. Knows nothing of Ray or MLflow."""
