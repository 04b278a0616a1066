"""Corpora by catalogue name or by path, and their splits."""

from coref.corpora.catalogue import CATALOGUE
from coref.corpora.corpus import Corpus, Split
from coref.corpora.loading import load_corpus

__all__ = ["CATALOGUE", "Corpus", "Split", "load_corpus"]
