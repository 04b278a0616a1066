"""Classifies words as pronouns, names and so on from encoder features, for any language."""

from typing import Literal, get_args

import torch
from torch import Tensor, nn

WordClass = Literal["i", "you", "he", "she", "it", "we", "they", "name", "content", "function"]
"""A personal pronoun goes by its English counterpart. Articles and symbols are `function`."""

WORD_CLASSES: tuple[WordClass, ...] = get_args(WordClass)
PRONOUN_CLASSES = WORD_CLASSES[:7]


class WordClassifier(nn.Linear):
    """Predicts a word's class. It is trained before the rest of the head, and then frozen."""

    def __init__(self, feature_size: int) -> None:
        super().__init__(feature_size, len(WORD_CLASSES))
        self.requires_grad_(False)

    @torch.no_grad()
    def classes(self, standard: Tensor) -> tuple[WordClass, ...]:
        return tuple(WORD_CLASSES[number] for number in self(standard).argmax(1).tolist())
