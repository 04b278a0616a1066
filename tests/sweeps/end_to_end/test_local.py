"""Sweeps on a Ray of their own, as real processes."""

import io
import ipaddress
import re
import signal
from pathlib import Path

import pandas as pd
import psutil
import pytest
from pandas.testing import assert_frame_equal

from coref.active.simulation import Simulation
from coref.corpora import load_corpus
from coref.models.store import read_model
from coref.settings import TrialSettings
from ray_jobs.tracking.reader import read_sweep
from ray_jobs.tracking.store import open_store
from sweeps.cli.app import main
from tests.shortcuts import without_pictures, without_ray
from tests.sweeps.end_to_end.project import (
    CYCLES,
    PLANTED,
    checked_table,
    is_alive,
    rows_of,
    stored_steps,
    wait_for,
)

pytestmark = pytest.mark.slow


def test_a_sweep_s_numbers_are_those_of_a_plain_call(undisturbed, capsys):
    with undisturbed.project.active() as project:
        assert main(["results", "study", "--csv"]) == 0
        table = pd.read_csv(io.StringIO(capsys.readouterr().out))
        split = load_corpus(str(project.folder / "notes.jsonlines")).split(seed=0)
        simulation = Simulation(read_model(project.folder / "model.safetensors").load(), split)
        records = list(
            simulation.run(
                TrialSettings(k=5, m=2, spans=5 * CYCLES, fine_tuning={"method": "adapt"})
            )
        )
    rows = rows_of(table, "ment-ent")
    assert ",".join(table.columns[:10]) == (
        "domain,strategy,k,m,seed,cycle,spans,documents_read,f1,mention_f1"
    )
    assert list(rows.f1) == pytest.approx(
        [each.evaluation.scores["f1"] for each in records], abs=1e-12
    )
    assert list(rows.words_read) == [record.words_read for record in records]
    assert len(table) == 4 * (CYCLES + 1)
    assert table.f1.nunique() > CYCLES
    assert table.ceiling_f1.notna().all()


def test_launches_at_once_share_a_new_home_and_compute_each_cell_once(undisturbed):
    assert undisturbed.project.calls() == dict.fromkeys(("first", "second", "third"), CYCLES)
    starts = sorted(re.search(r"(\d) to run", twin.messages())[1] for twin in undisturbed.twins)
    assert starts == ["0", "5"]
    with undisturbed.project.active():
        assert_frame_equal(
            checked_table("other"), rows_of(undisturbed.table, "ment-ent"), check_exact=True
        )


def test_a_sweep_ends_with_its_standings_and_its_report(undisturbed):
    lines = undisturbed.twins[0].output().splitlines()
    final = undisturbed.table[undisturbed.table.cycle == CYCLES]
    assert [line.split()[8] for line in lines[2:6]] == [
        f"{100 * f1:.1f}" for f1 in sorted(final.f1, reverse=True)
    ]
    by_strategy = undisturbed.table.groupby("strategy")[["f1", "muc_f1", "f1_without_singletons"]]
    gains = 100 * (by_strategy.last() - by_strategy.first())
    assert {line.split()[0]: line.split()[-3:] for line in lines[2:6]} == {
        strategy: [f"{gain:+.1f}" for gain in row] for strategy, row in gains.iterrows()
    }
    assert Path(lines[7].removeprefix("report:").strip()).is_file()
    with undisturbed.project.active():
        attached = open_store().list_artifacts(read_sweep("study").summary.run_id)
    assert {"report.html", "spec.yaml"} <= {artifact.path for artifact in attached}


def test_a_dry_run_counts_and_times_the_new_cells(undisturbed, capsys):
    with undisturbed.project.active() as project:
        assert main(["al", str(project.spec), "--seeds", "2", "--dry-run"]) == 0
        assert read_sweep("study").progress == (5, 5)
    output = capsys.readouterr().out
    assert output.startswith("study: 10 cells, 5 already done, 5 to run\n")
    assert re.search(r"(?m)^seed +0, 1$", output)
    assert re.search(r"(?m)^trial, adapt +4 .* earlier runs$", output)
    assert "a sample" not in output and "\nwall time  about " in output


def test_a_local_run_contacts_no_other_machine(undisturbed):
    if undisturbed.trace is None:
        pytest.skip("strace is not installed")
    pattern = r'port=htons\((\d+)\)[^}]*?(?:inet_addr\(|inet_pton\(AF_INET6, )"([^"]+)"'
    contacts = set(re.findall(pattern, undisturbed.trace.read_text()))
    assert len(contacts) > 2
    for port, address in contacts:
        assert ipaddress.ip_address(address.removeprefix("::ffff:")).is_loopback, (address, port)
        assert port != "53"


def test_a_sweep_that_meets_every_fault_ends_with_the_same_table(project, undisturbed, capsys):
    """One actor, where the undisturbed sweep had one a core."""
    project.spec.write_text(project.spec.read_text() + "actors: 1\ncycle_timeout: 3600\n")
    hanging = project.trouble / "hanging"

    project.plant("first.2.hang")
    driver = project.launch()
    wait_for(lambda: hanging.exists() and stored_steps("study") == {"troubled:first": 2}, driver)
    assert status_counts(capsys) == {"running": 1, "not started": 4}
    descendants = psutil.Process(driver.pid).children(recursive=True)
    # These two idle for a minute before they notice that Ray has gone.
    agents = [process for process in descendants if "Agent" in " ".join(process.cmdline())]
    driver.kill()
    driver.expect(-signal.SIGKILL)
    wait_for(lambda: set(filter(is_alive, descendants)) <= set(agents))
    for agent in filter(is_alive, agents):
        agent.kill()
    assert status_counts(capsys) == {"interrupted": 1, "not started": 4}

    hanging.unlink()
    old_home = project.move_home()
    whole = damage_cache(project.home / "cache")
    project.plant("first.4.overrun", "second.2.die", "second.3.hang", "third.2.raise")
    driver = project.launch()
    wait_for(hanging.exists, driver)
    experiment = read_sweep("study").experiment_id
    open_store().rename_experiment(experiment, "renamed")
    hanging.unlink()
    assert "run the same command with --name renamed" in driver.expect(2).messages()
    assert "waiting for it" not in driver.messages()
    assert status_counts(capsys) == {"done": 3, "failed": 2}
    assert all(path.read_bytes() == content for path, content in whole.items())
    tracebacks = "".join(path.read_text() for path in project.home.rglob("traceback.txt"))
    assert re.search(r"troubled.py.*KeyError: \('cannot score', '\*\*\*", tracebacks, re.S)
    assert re.search(r"in _hang_until.*CycleTimeout: .*the 3600 s that", tracebacks, re.S)

    open_store().rename_experiment(experiment, "study")
    project.plant("third.3.hang")
    driver = project.launch()
    wait_for(hanging.exists, driver)
    driver.send_signal(signal.SIGINT)
    assert driver.expect(130).messages().endswith("the same command resumes\n")
    assert "Traceback" not in driver.messages()
    assert [run.status for run in read_sweep("study").runs][:3] == ["FINISHED"] * 2 + ["KILLED"]

    hanging.unlink()
    project.plant("third.4.raise")
    with without_ray(), without_pictures():
        assert [main(["al", str(project.spec)]) for _ in range(2)] == [1, 0]
    printed = capsys.readouterr()
    assert re.search("1 of 5 cells failed.*4 already done, 1 to run", printed.err, re.S)
    (project.logs / "last.out").write_text(printed.out + printed.err)
    assert_frame_equal(checked_table("study"), undisturbed.table, check_exact=True)
    # Each fault cost the one cycle that it struck, and no more.
    assert project.calls() == {"first": CYCLES + 2, "second": CYCLES + 1, "third": CYCLES + 3}
    assert not old_home.exists()

    for file in (*project.home.rglob("*"), *project.logs.iterdir()):
        assert file.is_dir() or PLANTED.lower().encode() not in file.read_bytes().lower(), file


def damage_cache(cache):
    """Cuts one file short, and spoils others at their full length. Gives what the tensors were."""
    features = next((cache / "features").rglob("*.safetensors"))
    whole = {path: path.read_bytes() for path in (cache / "shortlists").rglob("*.safetensors")}
    assert whole
    for path, content in whole.items():
        half = len(content) // 2
        path.write_bytes(content[:half].ljust(len(content), b"\0"))
    whole[features] = features.read_bytes()
    features.write_bytes(whole[features][:-1000])
    (ceiling,) = (cache / "ceilings").glob("*.json")
    ceiling.write_text(re.sub(r'"f1":0\.\d', '"f1":9.9', ceiling.read_text()))
    assert '"f1":9.9' in ceiling.read_text()
    return whole


def status_counts(capsys):
    capsys.readouterr()
    assert main(["status"]) == 0
    header, row = (re.split(r"  +", line) for line in capsys.readouterr().out.splitlines())
    return {
        name: int(count) for name, count in zip(header[2:], row[2:], strict=True) if count != "0"
    }
