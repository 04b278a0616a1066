"""A dry run's counts against real launches. Its times are checked by benchmarks/costing.py."""

import re
from dataclasses import replace

import pytest

from coref.cache import KINDS, cached_files
from coref.corpora import load_corpus
from ray_jobs.cells.protocol import CellState, Step
from ray_jobs.cluster.resources import Allocation
from ray_jobs.tracking.reader import StoredSweep, read_sweep
from ray_jobs.tracking.recorder import recording
from sweeps.cli.app import main
from sweeps.costing.estimate import (
    ACTOR_START_SECONDS,
    START_AND_REPORT_SECONDS,
    Estimator,
    Machine,
)
from sweeps.costing.measured import with_work
from sweeps.costing.sample import Sampler
from sweeps.costing.work import words, work_of
from sweeps.launch import launch
from sweeps.planning.active import plan_active
from sweeps.planning.online import plan_online
from sweeps.specs.active import ActiveSpec
from sweeps.specs.online import OnlineSpec
from tests.ray_jobs.toys import Toy, describe
from tests.shortcuts import without_ray


@pytest.fixture
def planned(small_model, new_home):
    (new_home / "cache").unlink()
    usual = {"name": "study", "domains": "sample-quiz", "model": str(small_model), "seeds": 1}
    return lambda **keys: plan_active(ActiveSpec(**usual | {"ceiling": False} | keys))


def estimated(planned, cores=1, gpus=0):
    return Estimator(planned, StoredSweep(planned.name), Machine(cores, gpus)).estimate()


def test_a_launch_has_the_cycles_and_fills_the_disk_that_were_counted(planned, without_samples):
    keys = {"strategies": ["ment-ent", "whole-doc"], "k": 15, "growth": 1, "hours": 0.7}
    sweep = planned(**keys, fine_tuning="threshold")
    before, work = estimated(sweep), work_of(sweep.cells)
    corpus = words(load_corpus("sample-quiz").documents)
    assert [*before.parts] == [f"encoding {corpus:,} words", "trial, threshold"]
    with without_ray():
        assert launch(sweep, conclude=lambda recorder: "") == 0
    cycles = {run.identity: len(run.curve) for run in read_sweep("study").runs}
    assert cycles == {identity: len(own.steps) for identity, own in work.items()}
    assert 0.5 < before.disk / sum(file.size for file in cached_files(KINDS)) < 2

    other = estimated(planned(name="other", fine_tuning=["threshold", "head"]))
    assert {name: part.timed_by for name, part in other.parts.items()} == {
        "trial, threshold": "earlier runs",
        "trial, head": "a sample",
    }


def test_more_cores_shorten_a_sweep_until_each_cell_has_one(planned, without_samples):
    sweep = planned(strategies="ment-ent", seeds=4, spans=3000)
    one, four, many = (estimated(sweep, cores) for cores in (1, 4, 64))
    assert one.parts == four.parts == many.parts
    start = START_AND_REPORT_SECONDS + ACTOR_START_SECONDS
    assert (one.wall_seconds - start) / (four.wall_seconds - start) == pytest.approx(4, rel=0.05)
    assert many.wall_seconds == pytest.approx(four.wall_seconds, rel=0.05)
    assert one.memory < four.memory == many.memory


def test_a_gpu_s_speed_comes_from_the_store_or_is_not_given(
    planned, small_model, without_samples, capsys
):
    def shown():
        flags = "--domain sample-quiz --strategy passages --fine-tuning encoder --seeds 16"
        machine = ["--dry-run", "--cores", "32", "--gpus", "8"]
        assert main(["al", *flags.split(), "--model", str(small_model), *machine]) == 0
        return capsys.readouterr().out

    assert re.search(r"plus the GPUs' work\n.*\nGPU hours  not known", shown())
    (cell,) = planned(strategies="passages", fine_tuning="encoder").cells
    description = with_work(cell, work_of([cell])).description
    steps = (Step(metrics={"cycle": 1, "seconds": 3600}),)
    placement = {"device": "cuda bfloat16 (a card)"}
    with recording("pilot", [description]) as recorder:
        state = {"status": "FINISHED", "steps": steps, "placement": placement}
        recorder.write(CellState(description=description, **state))
        recorder.flush()
    output = shown()
    assert re.search(r"(?m)^trial, encoder +16 .* a GPU +earlier runs$", output)
    assert re.search(r"wall time  about 2 h [01]\d min, plus the GPUs' work", output)
    assert re.search(r"GPU hours  1[567], and more that are not known", output)


@pytest.mark.slow
def test_every_kind_of_cell_can_be_sampled_and_leaves_nothing(planned, small_model, new_home):
    joint = planned(strategies="random", fine_tuning="threshold", rollback=2, ceiling={"epochs": 1})
    keys = {"domains": "sample-quiz", "model": str(small_model), "training": {"epochs": 1}}
    online = plan_online(OnlineSpec(**keys, systems="offline"))
    cells = {cell.description.kind: cell for cell in (*joint.cells, *online.cells)}
    assert cells.keys() == {"trial", "ceiling", "online", "online-source", "latency", "model"}
    sampler = Sampler(Allocation(1, 0))
    assert all(sampler.cell(cell) > 0 for cell in cells.values())
    assert not (new_home / "cache").exists()


def test_a_kind_of_cell_whose_work_is_not_counted_is_not_given_a_time(planned):
    sweep = replace(planned(), cells=[Toy(describe("toy"))])
    assert [part.seconds for part in estimated(sweep).parts.values()] == [None]


def test_a_large_grid_is_a_few_lines(without_samples, capsys):
    assert main(["al", "--k", "10", "20", "--m", "1", "all", "--seeds", "20", "--dry-run"]) == 0
    output = capsys.readouterr().out
    assert "1640 cells" in output and len(output.splitlines()) < 25
    assert re.search(r"(?m)^k +10, 20\nm +1, all\nseed +0, 1, .* 11 and 8 more$", output)


def test_a_machine_without_a_dry_run_launches_nothing(capsys):
    assert main(["al", "--cores", "64"]) == 2
    assert "describe a machine to --dry-run" in capsys.readouterr().err
