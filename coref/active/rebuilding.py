"""The model of a trial's cycle, made again from the recorded labels."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from coref.active.records import CycleRecord
from coref.active.simulation import Simulation
from coref.corpora import Split
from coref.encoding.placement import Device
from coref.models.sources import with_lineage
from coref.models.store import Origin, SavedModel, read_model, save_model
from coref.settings import TrialSettings


def rebuilt_model(
    source: SavedModel,
    split: Split,
    settings: TrialSettings,
    records: Sequence[CycleRecord],
    trained_on: str,
    device: Device,
    encoder_name: str | None = None,
) -> SavedModel:
    """Of the last of `records`. `trained_on` is a catalogue name, or `private`.

    `encoder_name` is what the file is to call the encoder, if not what `source` calls it.
    """
    model = Simulation(source.load(device), split).rebuild(settings, records)
    if encoder_name:
        model.settings = model.settings.with_encoder_name(encoder_name)
    origin = Origin(
        trained_on=trained_on, data=split.fingerprint, seed=settings.seed, parent=source.fingerprint
    )
    asked = {label.document for record in records for label in record.labels}
    read = {passage.document for record in records for passage in record.passages}
    labelled = (split.pool[number] for number in asked | read)
    with TemporaryDirectory() as folder:
        path = Path(folder, "model.safetensors")
        save_model(model, path, with_lineage(origin, source, labelled))
        saved = read_model(path)
    # A user's recipe may have made a model that its file cannot bring back.
    replace(saved, settings=saved.settings.with_encoder_name(source.settings.encoder.name)).load()
    return saved
