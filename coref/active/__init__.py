"""Active learning: Algorithm 1 of Yuan et al., its strategies and its annotator."""
