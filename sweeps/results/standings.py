"""Results as a person reads them in a terminal. Scores are in points."""

import pandas as pd

from sweeps.terminal import columns

_SETTING = ["strategy", "k", "m"]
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
    """For each domain, the settings in order of their mean final F1."""
    return "\n\n".join(_domain(str(name), rows) for name, rows in table.groupby("domain"))


def online_standings(table: pd.DataFrame) -> str:
    """Each system's means over seeds."""
    names = ["domain", "system", "architecture", "train_mask", "inference_mask", *_SETTING]
    keys = [name for name in names if table[name].ne("").any()]
    means = table.groupby([*keys, "rollback"])[list(_ONLINE_FIGURES)].mean()
    means = means.dropna(axis="columns", how="all")
    rows = [
        (*key, *(_figure(name, value) for name, value in zip(means, values, strict=True)))
        for key, *values in means.itertuples()
    ]
    header = (*keys, "rollback", *(_ONLINE_FIGURES[name] for name in means))
    return columns([header, *rows], left=len(keys))


def _figure(name: str, value: float) -> str:
    return f"{value:.1f}" if name.endswith("_ms") and pd.notna(value) else _points(value)


def _domain(name: str, table: pd.DataFrame) -> str:
    trials = table.sort_values("cycle").groupby([*_SETTING, "seed"])
    last = trials.last().assign(source=trials["f1"].first())
    groups = last.assign(gain=last["f1"] - last["source"]).groupby(_SETTING)
    means = groups[["f1", "gain", "spans", "documents_read"]].mean()
    means = means.assign(deviation=groups["f1"].std(), seeds=groups.size())
    rows = [
        (
            *row.Index,
            row.seeds,
            f"{row.spans:.0f}",
            f"{row.documents_read:.1f}",
            _points(row.f1),
            _points(row.deviation),
            f"{100 * row.gain:+.1f}",
        )
        for row in means.sort_values("f1", ascending=False, kind="stable").itertuples()
    ]
    title = f"{name}: source model {_points(last['source'].mean())} F1"
    if last["ceiling_f1"].notna().any():
        title += f", fully supervised {_points(last['ceiling_f1'].mean())}"
    header = (*_SETTING, "seeds", "spans", "documents", "final F1", "sd", "gain")
    return f"{title}\n{columns([header, *rows])}"


def _points(fraction: float) -> str:
    return "-" if pd.isna(fraction) else f"{100 * fraction:.1f}"
