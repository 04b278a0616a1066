"""The recipe `gradient`: plain training on the labelled documents, as in the paper."""

from collections.abc import Sequence

from coref.models.model import Model
from coref.training.partial_annotation import PartialAnnotation
from coref.training.recipes import Context
from coref.training.trainer import fit


def gradient(source: Model, annotations: Sequence[PartialAnnotation], context: Context) -> Model:
    return fit(source, annotations, context.settings.training, context.seed, context.dev_score)
