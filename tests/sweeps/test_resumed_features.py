"""A sweep that moves to another kind of machine keeps its kind of features."""

import json
from types import SimpleNamespace

import pytest
import torch

from coref.models.store import SavedModel
from ray_jobs.errors import ClusterError
from ray_jobs.tracking.layout import CONDITIONS, KIND_PARAM, PLACEMENT
from ray_jobs.tracking.reader import StoredRun, StoredSweep
from tests.sweeps.test_axes import planned

QUICK, EXACT = "cpu float32, with features by cpu int8", "cpu bfloat16"


@pytest.fixture
def is_quick(monkeypatch):
    """Whether a new cell gets quick features on a machine, after runs on the recorded devices."""
    monkeypatch.setattr(SavedModel, "load", lambda saved, device: saved)

    def is_quick(recorded, dtype, model="ontonotes-rules", device="cpu", has_int8=True):
        monkeypatch.setattr("sweeps.planning.active.sweep_to_resume", StoredSweep)
        first = planned().cells[0].description
        params, runs = first.params | {KIND_PARAM: first.kind}, {}
        for each in recorded:
            tags = first.tags | {CONDITIONS: "{}", PLACEMENT: json.dumps({"device": each})}
            runs[each] = StoredRun("", "", "FINISHED", params, tags)
        stored = StoredSweep("grid", every_run=runs)
        monkeypatch.setattr("sweeps.planning.active.sweep_to_resume", lambda _: stored)
        monkeypatch.setattr("coref.encoding.quick.fastest_dtype", lambda _: dtype)
        monkeypatch.setattr("coref.encoding.int8.has_int8", lambda: has_int8)
        stage = planned(seeds=2, model=model).cells[-1].stage
        workspace = SimpleNamespace(fetch=lambda shared: shared.value, device=device)
        return stage.load(stage.source, workspace).settings.encoder.quick

    return is_quick


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_only_a_new_sweep_goes_by_the_cpu(is_quick, dtype):
    assert is_quick([], dtype) == (dtype == torch.float32)
    assert is_quick([QUICK], dtype) and is_quick([QUICK], dtype, model="ontonotes-rules-c2f")
    assert not is_quick([EXACT], dtype)


@pytest.mark.parametrize("machine", [{"device": "cuda"}, {"has_int8": False}])
def test_a_machine_without_quick_features_refuses_to_go_on_from_them(is_quick, machine):
    assert not is_quick([EXACT], torch.float32, **machine)
    with pytest.raises(ClusterError, match="began with quick features"):
        is_quick([QUICK], torch.float32, **machine)


def test_features_of_another_encoding_bind_nothing(monkeypatch):
    first = planned().cells[0].description
    tags = {CONDITIONS: json.dumps(first.conditions), PLACEMENT: json.dumps({"device": QUICK})}
    run = StoredRun("", "", "FINISHED", first.params | {KIND_PARAM: first.kind}, first.tags | tags)
    stored = StoredSweep("grid", every_run={first.identity: run})
    monkeypatch.setattr("sweeps.planning.active.sweep_to_resume", lambda _: stored)
    assert planned().cells[0].stage.began_quick
    assert not planned(encoding="exact").cells[0].stage.quick


def test_a_sweep_that_has_both_kinds_says_so(is_quick, caplog):
    is_quick([QUICK, EXACT], torch.float32)
    assert "both quick and exact" in caplog.text
