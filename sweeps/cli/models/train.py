"""`corefsweep train`: train a model on a corpus, or rebuild a trial's."""

import logging
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from cyclopts import Parameter

from coref.corpora import Corpus, Split, load_corpus
from coref.errors import SettingsError
from coref.formats.language import ENGLISH
from coref.models.cards import DEFAULT, MULTILINGUAL, MULTILINGUAL_ENCODER
from coref.models.routing import language_of, warn_if_unknown
from coref.models.sources import fitting_sources, marked_entities, with_lineage
from coref.models.store import Origin, read_model, save_model
from coref.settings import EncoderSettings, Mask, ModelSettings, TrainingSettings
from coref.threads import use_one_thread
from sweeps.cli.flags.cell import TrialFlags
from sweeps.cli.flags.inputs import Entities, Format, Language
from sweeps.cli.flags.model_argument import model_file
from sweeps.outputs import check_output, write_output
from sweeps.specs.training_presets import TRAINING_PRESETS, TrainingPreset, with_flags

logger = logging.getLogger(__name__)


@Parameter(name="*", group="A new model")
@dataclass(frozen=True, kw_only=True)
class NewModelFlags:
    """The design of a head that is trained from random weights."""

    architecture: str | None = None
    """The linker, `icoref` or `c2f`. Any flag of this group trains a head from random weights."""
    encoder: str | None = None
    """A Hugging Face name or a folder, in place of the preset's."""
    layers: list[int] | None = None
    """The encoder layers to read. By default, those at half and three quarters of its depth."""

    def settings(self, preset: TrainingPreset, mask: Mask | None) -> ModelSettings:
        """The preset's model, as these flags change it."""
        encoder = preset.encoder
        if self.encoder:
            encoder = with_flags(encoder, name=self.encoder, layers=())
        encoder = with_flags(encoder, layers=self.layers, mask=mask)
        return with_flags(ModelSettings(encoder=encoder), architecture=self.architecture)


@Parameter(name="*", group="Training")
@dataclass(frozen=True, kw_only=True)
class TrainingFlags:
    """How to train: a preset, and changes to it."""

    preset: Literal["source", "target", "encoder", "ontonotes"] | None = None
    """`target`, the default, fits the corpus itself best; `source`, the default for a new head,
    adapts best afterwards; `encoder` also trains low-rank updates of the encoder, which is far
    slower; `ontonotes` is the paper's new SpanBERT-large, and needs a GPU."""
    mask: Mask | None = None
    """`masked` hides later sentences from the encoder, for online use."""
    epochs: int | None = None
    """Passes over the corpus."""
    learning_rate: float | None = None
    """The span scorer's learning rate."""
    patience: int | None = None
    """Stop after this many epochs with no gain on the dev set."""
    encoder_layers: str | None = None
    """Also train this many of the encoder's top layers, or `all`."""
    encoder_rank: int | None = None
    """Give those layers low-rank updates of this rank, and leave their own weights."""
    encoder_learning_rate: float | None = None
    """The learning rate of those layers."""
    seed: int = 0
    """Fixes the weights, the order, and the split of a corpus that has none."""
    all_documents: bool = False
    """Train on the dev and test documents too, and score nothing."""

    def settings(self, preset: TrainingPreset) -> TrainingSettings:
        """The preset's training, as these flags change it."""
        flags = {k: v for k, v in vars(self).items() if k in TrainingSettings.model_fields}
        return with_flags(preset.training, **flags)


def train(
    corpus: str | None = None,
    /,
    *,
    output: Path,
    model: str | None = None,
    entities: Entities = None,
    device: str = "auto",
    format: Format = None,
    language: Language = None,
    design: NewModelFlags = NewModelFlags(),
    recipe: TrainingFlags = TrainingFlags(),
    trial: TrialFlags = TrialFlags(),
) -> None:
    """Train a model on a corpus, or rebuild the model of a sweep's cell from its labels.

    Parameters
    ----------
    corpus
        A catalogue name, a file or a folder. To rebuild a cell, only a corpus of your own.
    output
        The safetensors file to write.
    model
        Start from this saved model. Left out, it is `default`: the shipped one that fits the
        corpus's guidelines and language. To rebuild a cell, its source model if that has moved.
    device
        `cpu`, `cuda` or `auto`.
    """
    check_output(output, corpus)
    model = model_file(model, device)
    if trial != TrialFlags():
        if not (trial.sweep and trial.cell):
            raise SettingsError("rebuilding a cell's model needs both --sweep and --cell")
        if (design, recipe, entities) != (NewModelFlags(), TrainingFlags(), None):
            raise SettingsError("a cell is rebuilt with its own settings; leave the others out")
        from sweeps.results.recorded_cells import open_cell

        cell = open_cell(trial.sweep, trial.cell, trial.cycle, corpus, model)
        write_output(output, cell.model(device).content)
    elif corpus is None:
        raise SettingsError("name a corpus to train on, or a cell with --sweep and --cell")
    elif model and design != NewModelFlags():
        raise SettingsError("--model fixes the architecture and the encoder; leave those out")
    else:
        _train(corpus, output, model, entities, device, design, recipe, format, language)
    print(f"saved {output}")


def _for_language(settings: ModelSettings, language: str) -> ModelSettings:
    if language == ENGLISH:
        return settings
    logger.info(
        "the language is %s, so the encoder is %s. With a small corpus, go on from --model %s",
        *(language, MULTILINGUAL_ENCODER, MULTILINGUAL),
    )
    encoder = with_flags(settings.encoder, name=MULTILINGUAL_ENCODER)
    return ModelSettings(architecture=settings.architecture, encoder=encoder)


def _fitting(corpus: Corpus, split: Split, entities: str | None, language: str) -> str | None:
    """The shipped model to go on from. None if all saw a document that may be scored."""
    scored = replace(split, evaluation=(*split.dev, *split.evaluation))
    entities = entities or marked_entities(corpus)
    if names := fitting_sources(entities, split.singletons, language, [scored]):
        logger.info("going on from %s. For a new head, give --architecture or --encoder", names[0])
        return names[0]
    logger.warning("every shipped model saw documents that will be scored, so the head is new")
    return None


def _train(
    name: str,
    output: Path,
    start: str | None,
    entities: str | None,
    device: str,
    design: NewModelFlags,
    recipe: TrainingFlags,
    format: str | None,
    language: str | None,
) -> None:
    is_new = design != NewModelFlags() or recipe.preset == "ontonotes"
    start = start or (None if is_new else DEFAULT)
    preset_name = recipe.preset or ("target" if start else "source")
    preset = TRAINING_PRESETS[preset_name]
    settings, training = design.settings(preset, recipe.mask), recipe.settings(preset)
    corpus = load_corpus(name, preset.singletons, format=format, language=language)
    language = language_of(corpus.documents, corpus.language)
    if recipe.all_documents:
        split = Split(corpus.documents, (), (), corpus.singletons)
    else:
        split = corpus.split(recipe.seed)
    if start == DEFAULT:
        start = _fitting(corpus, split, entities, language)
    parent = read_model(start) if start else None
    if start and parent:
        warn_if_unknown(language, parent, start)
    elif settings.encoder.name == EncoderSettings().name and not design.encoder:
        settings = _for_language(settings, language)
    logger.info("training on %d of %d documents", len(split.pool), len(corpus.documents))

    from coref.training.supervised import dev_f1, train_on_split, train_source

    use_one_thread()
    if parent:
        loaded = parent.load(device)
        loaded = loaded.with_mask(recipe.mask) if recipe.mask else loaded
        model = train_on_split(loaded, split, training, recipe.seed, logging.INFO)
    else:
        model = train_source(settings, split, training, recipe.seed, device)
    origin = Origin(
        trained_on="private" if corpus.private else corpus.name,
        data=split.fingerprint,
        preset=preset_name,
        training=training,
        seed=recipe.seed,
        parent=parent.fingerprint if parent else None,
    )
    save_model(model, output, with_lineage(origin, parent, split.pool))
    if held_out := split.dev or split.evaluation:
        f1 = dev_f1(replace(split, dev=held_out), model)
        print(f"F1 {100 * f1:.1f} on {len(held_out)} {'dev' if split.dev else 'test'} documents")
