"""The model of a trial's cycle, made again from the recorded labels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from coref.active.evaluator import Evaluator
from coref.active.records import CycleRecord
from coref.active.simulation import Simulation
from coref.corpora import Split
from coref.encoding.placement import Device, describe_device
from coref.models.sources import with_lineage
from coref.models.store import Origin, SavedModel, as_saved
from coref.settings import TrialSettings


@dataclass(frozen=True)
class Rebuilt:
    """A model's file, with the F1 that it gives on the trial's evaluation documents."""

    model: SavedModel
    f1: float
    device: str
    """Where the model was made and scored, as `describe_device` says."""

    def difference(self, record: CycleRecord, scored_on: str) -> str:
        """A sentence on how `f1` differs from the cycle's recorded F1. Empty if it does not."""
        now, then = (f"{100 * f1:.2f}" for f1 in (self.f1, record.evaluation.scores["f1"]))
        if now == then:
            return ""
        said = f"the model scores {now}, where the sweep reported {then}"
        if scored_on in ("", self.device):
            return said
        return f"{said}; the cell ran on {scored_on}, and this model was made on {self.device}"


def rebuilt_model(
    source: SavedModel,
    split: Split,
    settings: TrialSettings,
    records: Sequence[CycleRecord],
    trained_on: str,
    device: Device,
    encoder_name: str | None = None,
) -> Rebuilt:
    """Make the model of the last of `records` as a file, and score that file.

    `trained_on` is a catalogue name, or `private`. `encoder_name` is what the file is to call the
    encoder, if not what `source` calls it.
    """
    start = source.load(device)
    model = Simulation(start, split).rebuild(settings, records)
    if encoder_name:
        model.settings = model.settings.with_encoder_name(encoder_name)
    origin = Origin(
        trained_on=trained_on, data=split.fingerprint, seed=settings.seed, parent=source.fingerprint
    )
    asked = {label.document for record in records for label in record.labels}
    read = {passage.document for record in records for passage in record.passages}
    labelled = (split.pool[number] for number in asked | read)
    saved = as_saved(model, with_lineage(origin, source, labelled))
    # The file is what is scored, since a user's recipe may make changes that a file cannot hold.
    here = replace(saved, settings=saved.settings.with_encoder_name(source.settings.encoder.name))
    evaluator = Evaluator(split.evaluation, split.singletons)
    f1 = evaluator.score(here.load(device).predict(evaluator.texts)).scores["f1"]
    return Rebuilt(saved, f1, describe_device(device, start.settings.encoder.quick))
