"""The span scorer that ICoref and C2F share.

A quick scorer looks at the two ends of every span and keeps a shortlist. Only the shortlist gets
span vectors, and the evidence from which one linear layer makes the mention score (equation 11).
Nothing here looks beyond a span's own sentence.
"""

import math
from dataclasses import dataclass, replace
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional

from coref.models import pair_features
from coref.models.tensors import Rows
from coref.models.words import Words
from coref.settings import ModelSettings

IMPOSSIBLE = -1e4
BOUNDARY_SIZE = 64
BOUNDARY_SCORES = 3
HIDDEN_SIZE = 128
COMPONENTS = 256
EVIDENCE_SIZES = {
    "rating": 1,  # the mention score that training gives
    "saturated_rating": 1,  # the same, saturated
    "boundary_confidence": 1,  # how well the span's two ends belong together
    "boundaries": BOUNDARY_SCORES,
    "hidden": HIDDEN_SIZE,
    # The principal components of the span's encoder features. Training keeps only what the
    # source's guidelines need, so this is what lets a few labels teach "people and places only".
    "components": COMPONENTS,
}
_CHUNK_WORDS = 96
"""Keeps the [words, widths, BOUNDARY_SIZE] tensor of the quick scorer in the CPU's cache."""


@dataclass
class Spans(Rows):
    """Spans of one document, in reading order."""

    place: Tensor  # [spans, 6], with the columns of `pair_features`
    keys: Tensor  # [spans, 10]
    vector: Tensor  # [spans, link_size]
    evidence: Tensor  # [spans, evidence size], the input of the mention score's last layer

    @property
    def bounds(self) -> Tensor:
        """[spans, 2]: start and end in the document."""
        return self.place[:, :2]

    @property
    def order(self) -> Tensor:
        return reading_order(self.bounds)

    def for_linking(self) -> "Spans":
        """The spans without their evidence, which is large and of no use to a linker."""
        return replace(self, evidence=self.evidence[:, :0])


def reading_order(bounds: Tensor) -> Tensor:
    """A number for each span that rises in reading order: by start, and the longer span first."""
    return (bounds[..., 0] << 32) - bounds[..., 1]


def top_per_word(scores: Tensor, words: int, ratio: float) -> Tensor:
    """The positions of the best `ratio` spans a word, in their given order."""
    count = min(len(scores), math.ceil(ratio * words))
    return scores.topk(count, sorted=False).indices.sort().values


@dataclass
class Boundaries:
    """A block, part-way through the span scorer."""

    words: Words
    states: Tensor  # [words, word_size]
    components: Tensor  # [words, COMPONENTS]
    scores: Tensor  # [words, widths], by first word; IMPOSSIBLE past the end of the sentence
    given_first: Tensor  # [words] log-sum of the scores of the spans that start at this word
    given_last: Tensor  # [words] the same for spans that end here

    def of(self, first: Tensor, last: Tensor) -> Tensor:
        """[spans, 3]: the quick score, log P(last | first) and log P(first | last)."""
        score = self.scores[first, last - first]
        shares = [score - self.given_first[first], score - self.given_last[last]]
        return torch.stack([score, *shares], 1)


class SpanScorer(nn.Module):
    feature_mean: Tensor
    feature_scale: Tensor
    components: Tensor

    def __init__(self, settings: ModelSettings, feature_size: int) -> None:
        super().__init__()
        self.settings = settings
        word, span, widths = settings.word_size, settings.span_size, settings.max_span_width
        self.register_buffer("feature_mean", torch.zeros(feature_size))
        self.register_buffer("feature_scale", torch.ones(feature_size))
        self.register_buffer("components", torch.zeros(feature_size, COMPONENTS))
        self.dropout = nn.Dropout(0.0)
        self.projection = nn.Linear(feature_size, word)
        self.quoted = nn.Parameter(torch.zeros(word))
        self.context = nn.ModuleList(
            nn.Linear(3 * word, word) for _ in range(settings.context_layers)
        )
        self.ends = nn.Linear(word, 2 * BOUNDARY_SIZE)
        self.boundary_width = nn.Parameter(torch.zeros(widths, BOUNDARY_SIZE))
        self.boundary_output = nn.Linear(BOUNDARY_SIZE, 1)
        self.attention = nn.Linear(word, 1)
        self.combine = nn.Linear(3 * word, span)
        self.width = nn.Parameter(torch.zeros(widths, span))
        self.mention_hidden = nn.Linear(span, HIDDEN_SIZE)
        self.rating = nn.Linear(BOUNDARY_SCORES + HIDDEN_SIZE + COMPONENTS, 1)
        self.link_vector = nn.Linear(span, settings.link_size)
        nn.init.constant_(self.boundary_output.bias, -4.0)

    def standardise(self, sample: Tensor) -> None:
        """Take the statistics of the encoder's features from a sample [words, features]."""
        self.feature_mean.copy_(sample.mean(0))
        self.feature_scale.copy_(1 / (sample.std(0, correction=0) + 1e-2))
        standard = (sample - self.feature_mean) * self.feature_scale
        variances, directions = torch.linalg.eigh(standard.T @ standard / len(sample))
        variances, directions = (
            variances[-COMPONENTS:].clamp(min=0.1),
            directions[:, -COMPONENTS:],
        )
        # Half-way to whitening, with a mean variance of 1.
        scale = variances**-0.25 / variances.sqrt().mean().sqrt()
        self.components[:, : len(scale)] = directions * scale

    def forward(self, words: Words) -> Spans:
        """The shortlist of a block."""
        boundaries = self.boundaries(words)
        return self.describe(boundaries, *self.shortlist(boundaries))

    def boundaries(self, words: Words) -> Boundaries:
        features = (words.features - self.feature_mean) * self.feature_scale
        states = self._states(words, features)
        count, widths = len(words), self.settings.max_span_width
        starts, ends = self.ends(states).chunk(2, 1)
        # [words, widths, BOUNDARY_SIZE]: a view in which [i, w] is word i + w
        ends = functional.pad(ends, (0, 0, 0, widths)).unfold(0, widths, 1)[:count].transpose(1, 2)
        output = self.boundary_output
        chunks = [
            (start[:, None] + self.boundary_width).add_(end).relu_() @ output.weight[0]
            for start, end in zip(starts.split(_CHUNK_WORDS), ends.split(_CHUNK_WORDS), strict=True)
        ]
        sentences = functional.pad(words.sentence, (0, widths), value=-1).unfold(0, widths, 1)
        crosses = sentences[:count] != words.sentence[:, None]
        scores = (torch.cat(chunks) + output.bias).masked_fill(crosses, IMPOSSIBLE)
        padded = functional.pad(scores, (0, 0, widths - 1, 0), value=IMPOSSIBLE)
        by_last = padded.as_strided((count, widths), (widths, widths - 1), widths - 1)
        totals = scores.logsumexp(1), by_last.logsumexp(1)
        return Boundaries(words, states, features.detach() @ self.components, scores, *totals)

    def shortlist(self, boundaries: Boundaries) -> tuple[Tensor, Tensor]:
        """The first and last words, within the block, of the spans worth a closer look."""
        widths = self.settings.max_span_width
        scores = boundaries.scores.detach().flip(1).flatten()  # in reading order
        kept = top_per_word(scores, len(boundaries.words), self.settings.shortlist_per_word)
        kept = kept[scores[kept] > IMPOSSIBLE]
        first = kept // widths
        return first, first + widths - 1 - kept % widths

    def describe(self, boundaries: Boundaries, first: Tensor, last: Tensor) -> Spans:
        """Any spans of the block that lie within a sentence and are not too wide."""
        words, states = boundaries.words, boundaries.states
        inside = first[:, None] + torch.arange(self.settings.max_span_width, device=first.device)
        within = inside <= last[:, None]  # [spans, widths]
        attention = self.attention(states)[:, 0][inside.minimum(last[:, None])]
        attention = attention.masked_fill(~within, IMPOSSIBLE).softmax(1)
        lengths = last - first + 1
        members, offsets, weights = inside[within], lengths.cumsum(0) - lengths, attention[within]
        pool = partial(functional.embedding_bag, members, offsets=offsets, mode="sum")
        pooled = pool(states, per_sample_weights=weights)
        parts = [states.index_select(0, first), states.index_select(0, last), pooled]
        hidden = self.combine(torch.cat(parts, 1)) + self.width.index_select(0, last - first)
        hidden = self._drop(hidden.relu())
        quick = boundaries.of(first, last).detach().clamp(min=-20)
        confidence = 0.5 + (quick[:, 1:].sum(1, keepdim=True) / 2).exp()
        evenly = 1 / lengths.repeat_interleave(lengths)
        components = pool(
            boundaries.components, per_sample_weights=(2 * weights.detach() + evenly) / 3
        )
        inputs = torch.cat(
            [quick / 4, self.mention_hidden(hidden).relu(), confidence * components], 1
        )
        rating = self.rating(inputs)
        return Spans(
            place=pair_features.span_places(words, first, last),
            keys=pair_features.span_keys(words, first, last, head=first + attention.argmax(1)),
            vector=self.link_vector(hidden),
            evidence=torch.cat([rating, (rating / 2).tanh(), confidence - 1, inputs], 1),
        )

    def _states(self, words: Words, features: Tensor) -> Tensor:
        states = self.projection(self._drop(features)) + words.quoted[:, None] * self.quoted
        states = self._drop(functional.gelu(states))
        continues = (words.sentence[1:] == words.sentence[:-1])[:, None]
        for layer in self.context:
            edge = torch.zeros_like(states[:1])
            before = torch.cat([edge, states[:-1] * continues])
            after = torch.cat([states[1:] * continues, edge])
            states = states + self._drop(layer(torch.cat([before, states, after], 1)).relu())
        return states

    def _drop(self, values: Tensor) -> Tensor:
        """Dropout whose mask repeats every 61 rows: drawing a full one takes most of a CPU step."""
        if not self.training:
            return values
        mask = self.dropout(values.new_ones(61, values.shape[1]))
        return values * mask.repeat(len(values) // 61 + 1, 1)[: len(values)]
