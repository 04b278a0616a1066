"""The recipe `head`: each part of the head moves as far as the labels show that it should.

1. `last_layer` refits the mention score, and measures how badly the source fits the labels.
2. `links` refits the pair scorer, as far as helps on labels that it was not fitted to.
3. `span_scorer` trains the layers below, but only for a source that fits badly.
"""

from collections.abc import Sequence
from copy import deepcopy

import torch

from coref.models.model import Model
from coref.training.examples import cached_examples
from coref.training.partial_annotation import PartialAnnotation
from coref.training.recipes import Context
from coref.training.recipes.adapt import refit_mentions
from coref.training.recipes.head.last_layer import refit_last_layer
from coref.training.recipes.head.links import refit_links
from coref.training.recipes.head.span_scorer import train_span_scorer


@torch.no_grad()
def head(source: Model, annotations: Sequence[PartialAnnotation], context: Context) -> Model:
    model = deepcopy(source, {id(source.spans): source.spans})
    model.count_singletons(context.singletons)
    settings, cache = context.settings, context.shortlists
    # Only a mention can be an antecedent, so counting those as labels would tilt the threshold.
    asked = [annotation.without_links() for annotation in annotations]
    misfit = 0.0
    if settings.mention_freedom:
        misfit = refit_last_layer(model, cached_examples(cache, asked), context)
        lacks_singletons = context.singletons and source.settings.mention_threshold < 0
        if lacks_singletons or not source.settings.link_encoder:
            # Such a source has met no entity types, or no singletons. It needs a wide prior, which
            # labels from near its own threshold do not show.
            model.mention_output = deepcopy(source.mention_output)
            refit_mentions(model, cached_examples(cache, annotations), context)
    if settings.link_freedom:
        refit_links(model, cached_examples(cache, annotations), settings.link_freedom)
    return train_span_scorer(model, asked, context, misfit)
