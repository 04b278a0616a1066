"""Every command, flag, spec key, route and Python name of the first release's manual."""

import json
import shlex
import shutil
from pathlib import Path

import pytest
from fastapi.testclient import TestClient

from analysis.api.app import create_app
from analysis.recommender.adviser import Adviser
from coref.metrics import COUNT_COLUMNS
from sweeps.cli.app import app
from sweeps.specs.active import ActiveSpec
from sweeps.specs.loading import load_spec
from sweeps.specs.online import OnlineSpec
from sweeps.tuning.spec import TuneSpec
from tests.released.make_fixtures import flags, parameters

SURFACE = json.loads(Path(__file__).with_name("surface.json").read_text())
SPECS = {"al": ActiveSpec, "online": OnlineSpec, "tune": TuneSpec}


def test_every_command_has_its_flags():
    now = flags(app)
    lost = {name: set(then) - set(now[name]) for name, then in SURFACE["flags"].items()}
    assert not any(lost.values()), lost


@pytest.mark.parametrize("line", SURFACE["commands"])
def test_every_command_line_parses(line):
    command, *_ = app.parse_args(shlex.split(line), exit_on_error=False)
    assert command.__module__.startswith("sweeps.cli.")


@pytest.mark.parametrize("kind", SPECS)
def test_every_spec_key_remains(kind):
    assert set(SURFACE["spec_keys"][kind]) <= SPECS[kind].model_fields.keys()


@pytest.mark.parametrize("page", SURFACE["specs"])
def test_every_spec_loads(page, tmp_path):
    kind = {"specs": ActiveSpec, "tuning": TuneSpec, "online": OnlineSpec}[page]
    for text in SURFACE["specs"][page]:
        (tmp_path / "spec.yaml").write_text(text)
        assert load_spec(kind, str(tmp_path / "spec.yaml"), {}).spec.model_fields_set > {"name"}


@pytest.mark.parametrize("route", SURFACE["routes"])
def test_every_route_answers(route):
    method, path = route.format(name="friends").split()
    body = {"domain": "friends", "hours": 2} if method == "POST" else None
    client = TestClient(create_app(Adviser()), base_url="http://127.0.0.1")
    response = client.request(method, path, json=body)
    assert response.status_code == 200
    assert response.json()


@pytest.mark.parametrize("name", SURFACE["python"])
def test_every_call_still_fits(name):
    then, now = dict(map(str.split, SURFACE["python"][name])), parameters(name)
    positional = [key for key, kind in then.items() if kind == "POSITIONAL_OR_KEYWORD"]
    assert [key for key in now if now[key].kind is now[key].POSITIONAL_OR_KEYWORD][
        : len(positional)
    ] == positional
    assert then.keys() <= now.keys()
    for added in (now[key] for key in now.keys() - then.keys()):
        assert added.default is not added.empty or added.kind.name.startswith("VAR")


def test_stored_counts_keep_their_columns():
    assert list(COUNT_COLUMNS) == SURFACE["count_columns"]


@pytest.mark.parametrize("page", SURFACE["examples"])
def test_every_python_example_runs(stored, page, monkeypatch, capsys):
    shutil.copy("printed/finished.csv", "results.csv")
    *modules, example = SURFACE["examples"][page]
    for module in modules:
        Path("my_strategies.py").write_text(module)
        monkeypatch.syspath_prepend(stored)
        example = example.replace('"ment-ent"', '"my_strategies:unsure_and_short"')
    exec(example, {})
    assert capsys.readouterr().out or "assert " in example
