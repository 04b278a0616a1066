"""The span scorer that ICoref and C2F share.

A quick scorer looks at the two ends of every span and keeps a shortlist. Only the shortlist gets
span vectors, and the signals from which one linear layer makes the mention score (equation 11).
Nothing here looks beyond a span's own sentence.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain

import torch
from torch import Tensor, nn
from torch.nn import functional

from coref.models import pair_features
from coref.models.link_encoder import LinkEncoder, LinkInputs
from coref.models.tensors import Rows
from coref.models.word_classes import WordClass, WordClassifier
from coref.models.words import BLOCK_WORDS, Words
from coref.settings import ModelSettings

IMPOSSIBLE = -1e4
BOUNDARY_SIZE = 64
BOUNDARY_SCORES = 3
HIDDEN_SIZE = 128
COMPONENTS = 256
SIGNAL_SIZES = {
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
    """Spans of one document, in reading order. They are on the CPU, whichever device made them."""

    place: Tensor  # [spans, 6], with the columns of `pair_features`
    keys: Tensor  # [spans, keys]
    vector: Tensor  # [spans, link_size], then any attention queries and keys
    signals: Tensor  # [spans, signals size], the input of the mention score's last layer

    @property
    def bounds(self) -> Tensor:
        """[spans, 2]: start and end in the document."""
        return self.place[:, :2]

    @property
    def order(self) -> Tensor:
        return reading_order(self.bounds)

    def for_linking(self) -> "Spans":
        """The spans without their signals, which are large and of no use to a linker."""
        return replace(self, signals=self.signals[:, :0])


def reading_order(bounds: Tensor) -> Tensor:
    """A number for each span that rises in reading order: by start, and the longer span first."""
    return (bounds[..., 0] << 32) - bounds[..., 1]


def top_per_word(scores: Tensor, words: int, ratio: float) -> Tensor:
    """The positions of the `ratio * words` highest scores, in ascending order of position."""
    count = min(len(scores), math.ceil(ratio * words))
    return scores.topk(count, sorted=False).indices.sort().values


Wanted = Callable[[Tensor], Tensor]
"""A function from spans' signals to a mask of those to link. The others need no link vector."""


@dataclass
class Projected(Rows):
    """What the span scorer reads off each word's features with weights that are never trained."""

    components: Tensor  # [words, COMPONENTS]
    head_word: Tensor  # [words, 1] for the link encoder; without one, [words, 0]


@dataclass
class Boundaries:
    """The quick scorer's output for one block, with the word states that later layers read."""

    words: Words
    states: Tensor  # [words, word_size]
    projected: Projected
    scores: Tensor  # [words, widths], by first word; IMPOSSIBLE past the end of the sentence
    given_first: Tensor  # [words] log-sum of the scores of the spans that start at this word
    given_last: Tensor  # [words] the same for spans that end here

    def of(self, first: Tensor, last: Tensor) -> Tensor:
        """[spans, 3]: the quick score, log P(last | first) and log P(first | last)."""
        score = self.scores[first, last - first]
        shares = [score - self.given_first[first], score - self.given_last[last]]
        return torch.stack([score, *shares], 1)


class SpanScorer(nn.Module):
    """Turns a block of words into a shortlist of spans, with their signals and link vectors."""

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
        if settings.link_encoder:
            self.link_encoder = LinkEncoder(settings, feature_size, COMPONENTS)
        else:
            self.link_vector = nn.Linear(span, settings.link_size)
        if settings.word_classes:
            self.word_classifier = WordClassifier(feature_size)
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

    def forward(self, words: Words, wanted: Wanted | None = None) -> Spans:
        """The shortlist of a block."""
        boundaries = self.boundaries(words)
        return self.describe(boundaries, *self.shortlist(boundaries), wanted)

    def standard(self, features: Tensor) -> Tensor:
        """Standardise encoder features by the stored mean and scale."""
        return (features - self.feature_mean) * self.feature_scale

    def word_classes(self, features: Tensor) -> tuple[WordClass, ...] | None:
        """Each word's predicted class, or None for a model that goes by lists of English words."""
        if not self.settings.word_classes:
            return None
        blocks = (block.to(self.feature_mean.device) for block in features.split(BLOCK_WORDS))
        return tuple(chain(*(self.word_classifier.classes(self.standard(b)) for b in blocks)))

    def project(self, standard: Tensor) -> Projected:
        """Apply the fixed projections to standardised features [words, features]."""
        has_heads = self.settings.link_encoder
        heads = self.link_encoder.head_word(standard) if has_heads else standard[:, :0].clone()
        return Projected(standard @ self.components, heads)

    def boundaries(self, words: Words, projected: Projected | None = None) -> Boundaries:
        """Run the quick scorer on a block. `projected` saves working it out again."""
        standard = self.standard(words.features)
        projected = self.project(standard) if projected is None else projected
        states = self.projection(self.drop(standard)) + words.quoted[:, None] * self.quoted
        states = self.in_context(functional.gelu(states), words.sentence)
        count, widths = len(words), self.settings.max_span_width
        starts, ends = self.ends(states).chunk(2, 1)
        # [words, widths, BOUNDARY_SIZE]: a view in which [i, w] is word i + w
        ends = functional.pad(ends, (0, 0, 0, widths)).unfold(0, widths, 1)[:count].transpose(1, 2)
        output = self.boundary_output
        size = _CHUNK_WORDS if states.device.type == "cpu" else BLOCK_WORDS
        chunks = [
            (start[:, None] + self.boundary_width).add_(end).relu_() @ output.weight[0]
            for start, end in zip(starts.split(size), ends.split(size), strict=True)
        ]
        sentences = functional.pad(words.sentence, (0, widths), value=-1).unfold(0, widths, 1)
        crosses = sentences[:count] != words.sentence[:, None]
        scores = (torch.cat(chunks) + output.bias).masked_fill(crosses, IMPOSSIBLE)
        padded = functional.pad(scores, (0, 0, widths - 1, 0), value=IMPOSSIBLE)
        by_last = padded.as_strided((count, widths), (widths, widths - 1), widths - 1)
        totals = scores.logsumexp(1), by_last.logsumexp(1)
        return Boundaries(words, states, projected, scores, *totals)

    def shortlist(self, boundaries: Boundaries, share: float = 1.0) -> tuple[Tensor, Tensor]:
        """The first and last words, within the block, of the spans worth a closer look.

        A `share` below 1 gives only the best of them.
        """
        widths, ratio = self.settings.max_span_width, share * self.settings.shortlist_per_word
        scores = boundaries.scores.detach().flip(1).flatten()  # in reading order
        kept = top_per_word(scores, len(boundaries.words), ratio)
        kept = kept[scores[kept] > IMPOSSIBLE]
        first = kept // widths
        return first, first + widths - 1 - kept % widths

    def describe(
        self, boundaries: Boundaries, first: Tensor, last: Tensor, wanted: Wanted | None = None
    ) -> Spans:
        """Make `Spans` from first and last words. Each must be in one sentence and not too wide."""
        words = boundaries.words
        signals, hidden, head = self.rate(boundaries, first, last)
        if self.settings.link_encoder:
            head = self.head_words(boundaries.projected, first, last)
            rows = (wanted(signals) if wanted else first >= 0).nonzero()[:, 0]
            inputs = self.link_inputs(
                words, boundaries.projected, first[rows], last[rows], head[rows]
            )
            attention = self.link_encoder.attention_vectors(inputs.features)
            found = torch.cat([self._encoded(inputs), attention], 1)
            vector = found.new_zeros(len(first), found.shape[1]).index_copy_(0, rows, found)
        else:
            vector = self.link_vector(hidden)
        keys = pair_features.span_keys(words, first, last, head, self.settings.link_encoder)
        place = pair_features.span_places(words, first, last)
        return Spans(place, keys, vector, signals).map(Tensor.cpu)

    def describe_for_linking(self, boundaries: Boundaries, first: Tensor, last: Tensor) -> Spans:
        """As `describe`, without the signals, which a link encoder then need not compute."""
        if not self.settings.link_encoder:
            return self.describe(boundaries, first, last).for_linking()
        spans, inputs = self.before_link_encoder(
            boundaries.words, boundaries.projected, first, last
        )
        return self.after_link_encoder(spans, inputs)

    def before_link_encoder(
        self, words: Words, projected: Projected, first: Tensor, last: Tensor
    ) -> tuple[Spans, LinkInputs]:
        """The spans' untrained parts: `Spans` with only attention vectors, and `LinkInputs`."""
        head = self.head_words(projected, first, last)
        inputs = self.link_inputs(words, projected, first, last, head)
        attention = self.link_encoder.attention_vectors(inputs.features)
        keys = pair_features.span_keys(words, first, last, head, more=True)
        place = pair_features.span_places(words, first, last)
        return Spans(place, keys, attention, attention[:, :0]).map(Tensor.cpu), inputs

    def after_link_encoder(self, spans: Spans, inputs: LinkInputs) -> Spans:
        """Run the link encoder, to complete the spans that `before_link_encoder` returned."""
        return replace(spans, vector=torch.cat([self._encoded(inputs).cpu(), spans.vector], 1))

    def head_words(self, projected: Projected, first: Tensor, last: Tensor) -> Tensor:
        """[spans]: the position in the block of each span's likeliest head word."""
        return first + self.link_encoder.head_scores(projected.head_word[:, 0], first, last).argmax(
            1
        )

    def link_inputs(
        self, words: Words, projected: Projected, first: Tensor, last: Tensor, head: Tensor
    ) -> LinkInputs:
        ends = (projected.components.index_select(0, end) for end in (first, last))
        inputs = torch.cat([self.standard(words.features.index_select(0, head)), *ends], 1)
        return LinkInputs(inputs, self.link_encoder.shapes(first, last, words.quoted))

    def _encoded(self, inputs: LinkInputs) -> Tensor:
        states = self.link_encoder.states(self.drop(inputs.features), inputs.shapes)
        return self.link_encoder.output(self.drop(states))

    def rate(
        self, boundaries: Boundaries, first: Tensor, last: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Each span's signals, its hidden state, and the word that it attends to most."""
        states = boundaries.states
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
        hidden = self.drop(hidden.relu())
        quick = boundaries.of(first, last).detach().clamp(min=-20)
        confidence = 0.5 + (quick[:, 1:].sum(1, keepdim=True) / 2).exp()
        evenly = 1 / lengths.repeat_interleave(lengths)
        components = pool(
            boundaries.projected.components, per_sample_weights=(2 * weights.detach() + evenly) / 3
        )
        inputs = torch.cat(
            [quick / 4, self.mention_hidden(hidden).relu(), confidence * components], 1
        )
        rating = self.rating(inputs)
        signals = torch.cat([rating, (rating / 2).tanh(), confidence - 1, inputs], 1)
        return signals, hidden, first + attention.argmax(1)

    def in_context(self, states: Tensor, sentence: Tensor) -> Tensor:
        """Mix each word's state with its neighbours' in the sentence, once for each layer."""
        states = self.drop(states)
        continues = (sentence[1:] == sentence[:-1])[:, None]
        for layer in self.context:
            edge = torch.zeros_like(states[:1])
            before = torch.cat([edge, states[:-1] * continues])
            after = torch.cat([states[1:] * continues, edge])
            states = states + self.drop(layer(torch.cat([before, states, after], 1)).relu())
        return states

    def drop(self, values: Tensor) -> Tensor:
        """Dropout whose mask repeats every 13 rows: drawing a full one takes most of a CPU step."""
        if not self.training:
            return values
        mask = self.dropout(values.new_ones(13, values.shape[1]))
        return values * mask.repeat(len(values) // 13 + 1, 1)[: len(values)]
