"""Results as a person reads them in a terminal. Scores are in points."""

import json

import pandas as pd

from analysis.axes import BASELINES, MODEL, PLAN, PLAN_AXES, SOURCE
from analysis.frontier import unequal_sources
from coref.models.cards import AUTO
from sweeps.terminal import columns

GAINS = {"f1": "gain", "muc_f1": "MUC gain", "f1_without_singletons": "no-singleton gain"}
_AMOUNTS = ["spans", "documents_read", "hours"]
_ONLINE_FIGURES = {
    "source_final_f1": "source F1",
    "final_f1": "final F1",
    "running_f1": "running F1",
    "wait_ms": "wait ms",
    "latency_p50_ms": "p50 ms",
    "latency_p95_ms": "p95 ms",
    "edits_fixed": "% fixed",
    "edits_broken": "% broken",
}


def active_standings(table: pd.DataFrame) -> str:
    """A table for each domain: each plan's means where its trials ended, highest F1 first."""
    return "\n\n".join(_domain(str(name), rows) for name, rows in table.groupby("domain"))


def online_standings(table: pd.DataFrame) -> str:
    """A table of each online system's means over seeds."""
    names = ["domain", "system", "architecture", "train_mask", "inference_mask"]
    names += [SOURCE] if table[SOURCE].ne(table[MODEL.name]).any() else []
    keys = [name for name in (*names, *_shown_axes(table)) if table[name].ne("").any()]
    means = table.groupby([*keys, "rollback"])[list(_ONLINE_FIGURES)].mean()
    means = means.dropna(axis="columns", how="all")
    rows = [
        (*key, *(_figure(name, value) for name, value in zip(means, values, strict=True)))
        for key, *values in means.itertuples()
    ]
    header = (*keys, "rollback", *(_ONLINE_FIGURES[name] for name in means))
    sources = table[table["strategy"] == ""].groupby("domain")[SOURCE]
    caveats = dict.fromkeys(filter(None, (unequal_sources(own) for _, own in sources)))
    return "\n".join([columns([header, *rows], left=len(keys)), *caveats])


def _figure(name: str, value: float) -> str:
    return f"{value:.1f}" if name.endswith("_ms") and pd.notna(value) else _points(value)


def _shown_axes(table: pd.DataFrame) -> list[str]:
    """Strategy, k and m, and then any other axis that leaves its default."""
    others = [
        axis.name
        for axis in PLAN_AXES
        if axis.default is not None and set(map(str, table[axis.name])) - {str(axis.default), ""}
    ]
    return [*(axis.name for axis in PLAN_AXES if axis.default is None), *others]


def _domain(name: str, table: pd.DataFrame) -> str:
    trials = table.sort_values("cycle").groupby([*PLAN, "seed"])
    first, last = trials.first(), trials.last()
    gains = (last[list(GAINS)] - first[list(GAINS)]).rename(columns=GAINS)
    in_title = MODEL.name if table[MODEL.name].nunique() == 1 else None
    axes = [axis for axis in _shown_axes(table) if axis != in_title]
    plans = last.join(gains).groupby(axes)
    means = plans[["f1", *_AMOUNTS, *gains]].mean()
    means = means.assign(deviation=plans["f1"].std(), seeds=plans.size())
    rows = [
        (
            *plan,
            f"{row['seeds']:.0f}",
            f"{row['spans']:.0f}",
            f"{row['documents_read']:.1f}",
            f"{row['hours']:.1f}",
            _points(row["f1"]),
            _points(row["deviation"]),
            *(f"{100 * row[gain]:+.1f}" for gain in gains),
        )
        for plan, row in means.sort_values("f1", ascending=False, kind="stable").iterrows()
    ]
    header = (*axes, "seeds", "spans", "documents", "hours", "final F1", "sd", *gains)
    ends = first.assign(sibling=trials["sibling"].any(), chosen=last["source"])
    titles = [_source(name, str(model), own) for model, own in ends.groupby(MODEL.name)]
    by_seed = table.groupby("seed")[BASELINES].first()
    others = pd.DataFrame([json.loads(text) for text in by_seed if text]).mean()
    titles += [f"baseline {other}: {_points(f1)} F1" for other, f1 in others.items()]
    return "\n".join([*titles, columns([header, *rows], left=len(axes))])


def _source(domain: str, model: str, first_cycles: pd.DataFrame) -> str:
    means = first_cycles.groupby("seed")[[*GAINS, "ceiling_f1"]].mean().mean()
    sources = " and ".join(first_cycles["chosen"].unique())
    title = (
        f"{domain}: source model {model if model == AUTO else sources}, {_points(means['f1'])} F1 "
        f"(MUC {_points(means['muc_f1'])}, no singletons {_points(means['f1_without_singletons'])})"
    )
    if pd.notna(means["ceiling_f1"]):
        title += f", fully supervised {_points(means['ceiling_f1'])}"
    if model not in (AUTO, sources):
        title += f"; `{model}` chose it by the guidelines"
    if model == AUTO:
        chosen = (f"{name} in {n}" for name, n in first_cycles["chosen"].value_counts().items())
        title += f"; the labels chose {', '.join(chosen)} of {len(first_cycles)} trials"
    if first_cycles["sibling"].any():
        title += "; a sibling, trained on other documents of this corpus"
    return title


def _points(fraction: float) -> str:
    return "-" if pd.isna(fraction) else f"{100 * fraction:.1f}"
