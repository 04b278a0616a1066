"""A whole model: word features, the span scorer and a linker."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass
from itertools import zip_longest
from pkgutil import resolve_name
from typing import Any, get_args

import torch
from torch import Tensor, nn

from coref.document import Cluster, Span, Text
from coref.encoding.cache import FeatureCache
from coref.encoding.hub import feature_size
from coref.errors import CorpusError, SettingsError
from coref.models import pair_features
from coref.models.confidence import Link
from coref.models.linker import Linker, entity_numbers
from coref.models.spans import (
    SIGNAL_SIZES,
    Spans,
    SpanScorer,
    Wanted,
    reading_order,
    top_per_word,
)
from coref.models.words import Words, block_slices, read_words
from coref.settings import LINKERS, Mask, ModelSettings

DOCUMENTS_IN_STEP = 64

THRESHOLD_WITHOUT_SINGLETONS = -1.5
"""The mention threshold for a corpus that marks no singletons, chosen on OntoGUM's dev set."""


@dataclass(frozen=True)
class Shortlist:
    """The span scorer's output for one block."""

    spans: Spans
    words: int


class MentionOutput(nn.Linear):
    """The mention score's last layer. Recipes refit it on the CPU; its input may be anywhere."""

    def forward(self, input: Tensor) -> Tensor:
        return nn.functional.linear(input, self.weight.to(input.device), self.bias.to(input.device))


class Model(nn.Module):
    """A coreference model over cached encoder features: a span scorer, and then a linker.

    The encoder and the span scorer, which are large products of matrices, are on `device`.
    `Spans` and all that reads them stay on the CPU, since each small step waits for the last.
    """

    def __init__(self, settings: ModelSettings, features: FeatureCache) -> None:
        super().__init__()
        self.settings = settings.model_copy(update={"encoder": features.settings})
        self.features = features
        self.spans = SpanScorer(self.settings, feature_size(features.settings))
        # It passes the span scorer's rating through, until a recipe trains it.
        self.mention_output = MentionOutput(sum(SIGNAL_SIZES.values()), 1).requires_grad_(False)
        nn.init.eye_(self.mention_output.weight)
        nn.init.zeros_(self.mention_output.bias)
        self.linker: Linker = resolve_name(LINKERS[settings.architecture])(settings)
        self.spans.to(features.device)
        self.eval()

    @property
    def device(self) -> torch.device:
        return self.spans.feature_mean.device

    def with_mask(self, mask: Mask) -> "Model":
        """The same weights over a frozen encoder with this attention mask."""
        if mask not in get_args(Mask):
            raise SettingsError(f"the mask is full or masked, not {mask!r}")
        if mask == self.settings.encoder.mask:
            return self
        encoder = self.settings.encoder.model_copy(update={"mask": mask})
        features = FeatureCache(encoder, self.features.placement, self.features.weights)
        model = Model(self.settings, features)
        model.load_state_dict(self.state_dict())
        return model

    def for_sentences(self) -> "Model":
        """This model with its span scorer on the CPU, since one sentence cannot fill a GPU."""
        model = self.with_mask(self.settings.encoder.mask)
        if model.device.type != "cpu":
            model = deepcopy(model)
            model.spans.cpu()
        return model

    def set_singleton_rule(self, singletons: bool) -> None:
        """Set the mention threshold by whether singletons count, if there is a link encoder.

        Only such a model's linker was taught to leave wrong spans unlinked.
        """
        if self.settings.link_encoder:
            threshold = 0.0 if singletons else THRESHOLD_WITHOUT_SINGLETONS
            self.settings = self.settings.model_copy(update={"mention_threshold": threshold})

    def words(self, text: Text, features: Tensor) -> Words:
        """The text's `Words`, given their encoder features."""
        return read_words(text, features, self.spans.word_classes(features))

    def blocks(self, text: Text, features: Tensor | None = None) -> Iterator[Words]:
        """Yield a text's words by block, on the model's device. `features` default to the cache."""
        words = self.words(text, self.features(text) if features is None else features)
        for block in block_slices(text):
            yield words[block].map(lambda tensor: tensor.to(self.device))

    def shortlists(self, text: Text, wanted: Wanted | None = None) -> Iterator[Shortlist]:
        """Yield each block's shortlist. Spans that are not `wanted` may lack link vectors."""
        for words in self.blocks(text):
            yield Shortlist(self.spans(words, wanted=wanted), len(words))

    def passes_threshold(self, signals: Tensor, margin: float = 0.0) -> Tensor:
        """Which spans pass the mention threshold less `margin`: the `Wanted` for `mentions`."""
        scores = self.mention_output(signals)[:, 0]
        return scores > self.settings.mention_threshold - margin - 1e-3

    def described(
        self,
        text: Text,
        shortlists: Sequence[Shortlist],
        wanted: Sequence[Span],
        describe: Callable[[Text, Span], Spans] | None = None,
    ) -> Spans:
        """The `wanted` spans as `Spans` in reading order, whether or not they were shortlisted."""
        blocks = [block.spans for block in shortlists]
        order = reading_order(blocks[0].place.new_tensor(wanted).view(-1, 2))
        parts = [spans.take(torch.isin(spans.order, order).nonzero()[:, 0]) for spans in blocks]
        found = {(start, end) for part in parts for start, end in part.bounds.tolist()}
        describe = describe or self.describe_alone
        parts += [describe(text, span) for span in wanted if span not in found]
        spans = Spans.concatenate(parts)
        return spans.take(spans.order.argsort())

    @torch.no_grad()
    def describe_alone(self, text: Text, span: Span) -> Spans:
        """Describe one span from its nearby words alone, so no other label affects its rounding."""
        reach = self.settings.max_span_width + self.settings.context_layers
        start = max(0, span[0] - reach)
        words = self.words(text, self.features(text))[start : span[1] + reach + 1]
        boundaries = self.spans.boundaries(words.map(lambda tensor: tensor.to(self.device)))
        first, last = torch.tensor(span, device=self.device)[:, None] - start
        return self.spans.describe(boundaries, first, last)

    def mention_scores(self, spans: Spans) -> Tensor:
        """[spans] logits: their sigmoid is P(X = 1)."""
        return spans.signals @ self.mention_output.weight[0] + self.mention_output.bias

    def candidates(self, shortlist: Shortlist) -> tuple[Tensor, Tensor]:
        """The positions in the shortlist of the spans that survive pruning, and their scores."""
        scores = self.mention_scores(shortlist.spans)
        kept = top_per_word(scores, shortlist.words, self.settings.candidates_per_word)
        if self.settings.link_encoder and len(kept) and scores[kept].min() > 0:
            kept = (scores > 0).nonzero()[:, 0]  # Short, dense text has more mentions than that.
        return kept, scores[kept]

    def mentions(self, shortlist: Shortlist, margin: float = 0.0) -> Spans:
        """The candidates that score above the threshold less a margin, and cross no better one."""
        return self._scored_mentions(shortlist, margin)[0]

    def link_block(self, words: Words, memory: Any) -> tuple[list[Link], Any]:
        """The mentions of a document's next block, and the linker's memory after them."""
        shortlist = Shortlist(self.spans(words, wanted=self.passes_threshold), len(words))
        mentions, scores = self._scored_mentions(shortlist)
        (choices,), memory = self.linker.link([mentions], memory)
        spans = [(start, end) for start, end in mentions.bounds.tolist()]
        return list(map(Link, spans, *choices, scores.tolist())), memory

    def _scored_mentions(self, shortlist: Shortlist, margin: float = 0.0) -> tuple[Spans, Tensor]:
        threshold = self.settings.mention_threshold - margin
        kept, scores = self.candidates(shortlist)
        kept, scores = kept[scores > threshold], scores[scores > threshold]
        start, end = shortlist.spans.bounds[kept].T
        crosses = (start[:, None] < start) & (start <= end[:, None]) & (end[:, None] < end)
        left, right = crosses.nonzero().T
        stays = torch.ones_like(kept, dtype=torch.bool)
        stays[left.where(scores[left] < scores[right], right)] = False
        if self.settings.mention_threshold < 0:
            # An unlikely span around a better one's head word is that mention again.
            head = shortlist.spans.keys[kept, pair_features.HEAD_KEY]
            same = (head[:, None] == head) & (start[:, None] <= end) & (start <= end[:, None])
            stays &= (scores > 0) | ~(same & (scores[:, None] < scores)).any(1)
        return shortlist.spans.for_linking().take(kept[stays]), scores[stays]

    @torch.no_grad()
    def resolve(self, documents: Sequence[Iterable[Shortlist]]) -> list[tuple[Cluster, ...]]:
        """The clusters of each document. Only one block of each is held at a time."""
        clusters: list[tuple[Cluster, ...]] = []
        for done in range(0, len(documents), DOCUMENTS_IN_STEP):
            group = documents[done : done + DOCUMENTS_IN_STEP]
            memory = self.linker.start(len(group))
            spans: list[list[Span]] = [[] for _ in group]
            antecedents: list[list[int]] = [[] for _ in group]
            for found in zip_longest(*(map(self.mentions, blocks) for blocks in group)):
                nothing = next(block for block in found if block is not None)[:0]
                blocks = [nothing if block is None else block for block in found]
                links, memory = self.linker.link(blocks, memory)
                for number, block in enumerate(blocks):
                    spans[number] += [(start, end) for start, end in block.bounds.tolist()]
                    antecedents[number] += links[number].antecedents
            clusters += map(gather_clusters, spans, antecedents)
        return clusters

    def predict(self, texts: Iterable[Text]) -> list[tuple[Cluster, ...]]:
        """The clusters of each text in words, singletons included. Their features are cached."""
        texts = [texts] if isinstance(texts, Text) else list(texts)
        if not all(isinstance(text, Text) for text in texts):
            raise CorpusError("this takes `Text`s; for raw strings, use `coref.load().predict`")
        self.features.fill(texts)
        return self.resolve([self.shortlists(text, self.passes_threshold) for text in texts])


def gather_clusters(spans: Sequence[Span], antecedents: Sequence[int]) -> tuple[Cluster, ...]:
    """The clusters that mentions form, given the position of each one's antecedent."""
    clusters: dict[int, list[Span]] = {}
    for span, entity in zip(spans, entity_numbers(antecedents), strict=True):
        clusters.setdefault(entity, []).append(span)
    return tuple(map(tuple, clusters.values()))
