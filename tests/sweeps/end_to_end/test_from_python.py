"""`sweeps.run`, on a real Ray, over two models and a recipe of the user's own."""

import logging
import re
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import sweeps
from coref.active.simulation import Simulation
from coref.corpora import load_corpus
from coref.errors import SettingsError
from coref.models.store import read_model
from coref.settings import AnnotationCosts, FineTuning, TrialSettings
from coref.training.supervised import dev_f1
from ray_jobs.cluster import connection
from sweeps.cli.app import main
from tests.shortcuts import without_pictures, without_ray
from tests.sweeps.end_to_end.project import ROOT

pytestmark = pytest.mark.slow

RECIPES = """\
from coref.training.built_in import threshold


def maybe(source, annotations, context, learn: bool = True):
    return threshold(source, annotations, context) if learn else source


def broken(source, annotations, context):
    raise ValueError("no luck")
"""


@without_pictures()
def test_a_grid_in_hours_with_a_plugged_in_recipe(
    train_small, new_home, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    Path("own_recipes.py").write_text(RECIPES)
    models = [train_small("icoref"), train_small("c2f")]
    spec = {
        "domain": "sample-quiz",
        "hours": 0.1,
        "span_seconds": 20,
        "ceiling": False,
        "actors": 1,
    }
    grid = {
        "strategy": "ment-ent",
        "model": models,
        "k": np.array([8]),
        "m": None,
        "seeds": range(1),
    }
    recipes = ["own_recipes:maybe", {"name": "own_recipes:maybe", "learn": False}]
    page = (ROOT / "docs/python.md").read_text()
    with connection.connected():
        table = sweeps.run(spec, fine_tuning=recipes, **grid)
    with without_ray():
        with pytest.raises(sweeps.SweepError) as failure:
            sweeps.run(spec, fine_tuning=sys.modules["own_recipes"].broken, **grid)
        documented = {}
        exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], documented)
    assert set(documented["table"].strategy) == {"badge", "ment-ent"}
    assert failure.value.table.equals(table)
    assert capsys.readouterr().out.startswith("strategy  spans")
    monkeypatch.setattr(logging.root, "handlers", [])
    assert sweeps.run(spec, fine_tuning=recipes, **grid).equals(table)
    printed = capsys.readouterr()
    assert not printed.out
    assert "4 cells, 4 already done" in printed.err

    split = load_corpus("sample-quiz").split(0)
    settings = TrialSettings(
        k=8,
        m=None,
        hours=0.1,
        costs=AnnotationCosts(20),
        fine_tuning=FineTuning(method="threshold"),
    )
    for model in models:
        plain = list(Simulation(read_model(model).load(), split).run(settings))
        rows = table[table.model == model.name].set_index("fine_tuning")
        learned = rows.loc["own_recipes:maybe"]
        assert list(learned.f1) == pytest.approx([r.evaluation.scores["f1"] for r in plain])
        assert list(learned.hours) == pytest.approx(
            (20 * learned.spans + 0.13 * learned.words_read) / 3600
        )
        assert 0.08 < learned.hours.max() <= 0.1
        assert rows.loc["own_recipes:maybe(learn=false)"].f1.nunique() == 1

    cell = f"model={model.name} fine_tuning=own_recipes:maybe"
    rebuild = [
        "train",
        "--sweep",
        "sample-quiz",
        "--cell",
        cell,
        "--model",
        str(model),
        "--output",
        "m",
    ]
    assert main(rebuild) == 0
    scored = dev_f1(replace(split, dev=split.evaluation), read_model("m").load())
    assert scored == pytest.approx(learned.f1.iloc[-1])
    Path("own_recipes.py").write_text(RECIPES + "# edited")
    assert main(rebuild) == 2
    assert "source has changed" in capsys.readouterr().err

    assert main(["evidence", "add", "sample-quiz", "--model", str(models[0])]) == 0
    assert len(list(Path("home/evidence").iterdir())) == 4
    assert main(["evidence", "remove", "sample-quiz"]) == 0
    assert not list(Path("home/evidence").iterdir())


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"stratgy": "badge"}, "^unknown key `stratgy`; did you mean `strategy`"),
        ({"strategy": "badge", "strategies": "random"}, "given twice"),
        ({"strategy": lambda pool, random: 0}, "actors cannot import"),
        ({"k": 0}, "^k must be at least 1"),
        ({"spec": ["demo"]}, "a path, a preset or a mapping"),
    ],
)
def test_a_mistake_is_raised_before_anything_runs(keys, message):
    with pytest.raises(SettingsError, match=message):
        sweeps.run(**keys)
