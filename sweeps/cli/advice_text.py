"""Advice as a terminal shows it."""

import textwrap
from collections.abc import Iterator
from functools import partial

from analysis.names import points
from analysis.recommender.messages import Advice
from sweeps.terminal import columns

_signed = partial(points, signed=True)


def describe(advice: Advice) -> str:
    parts = [_fact("Plan", advice.work), f"    {advice.command}"]
    parts.append("\n".join(_fact(label, text) for label, text in _facts(advice)))
    if advice.probe_command:
        parts += [
            _fact(
                "Probe",
                "To check the source model first, label 20 minutes of passages, and ask "
                "again with `--probe probe`. They count toward the plan.",
            ),
            f"    {advice.probe_command}",
        ]
    outlook = advice.outlook
    parts.append(
        columns(
            [
                ("Hours", *(f"{point.hours:g}" for point in outlook)),
                ("Expected F1", *(points(point.f1) for point in outlook)),
                ("90% from", *(points(point.f1_interval[0]) for point in outlook)),
                ("to", *(points(point.f1_interval[1]) for point in outlook)),
            ]
        )
    )
    if advice.other_guidelines:
        rows = [
            (g.marks, g.source_model, points(g.start_f1), points(g.expected_f1), f"{g.hours:.1f}")
            for g in advice.other_guidelines
        ]
        header = ("If you mark", "source model", "no labels", "F1", "hours")
        parts.append(columns([header, *rows], left=2))
    others = [
        (a.strategy, a.source_model, a.k, a.m, points(a.expected_f1), f"{a.hours:.1f}", a.standing)
        for a in advice.alternatives
    ]
    header_of_others = ("Alternatives", "source model", "k", "m", "F1", "hours", "standing")
    parts.append(columns([header_of_others, *others], left=2))
    if notes := [note for note in advice.untested if note != advice.latency_problem]:
        parts.append("\n".join(["Not tested", *(_wrapped("- ", note) for note in notes)]))
    return "\n\n".join(parts)


def _facts(advice: Advice) -> Iterator[tuple[str, str]]:
    low, high = map(points, advice.f1_interval)
    start = f", from {points(advice.start_f1)} with no labels" * bool(advice.spans)
    yield "Expect", f"{points(advice.expected_f1)} F1 (90%: {low} to {high}){start}"
    if advice.spans:
        low, high = map(_signed, advice.interval)
        links = (
            "" if advice.muc_gain is None else f"{_signed(advice.muc_gain)} in links (MUC), and "
        )
        yield (
            "Gain",
            (
                f"{_signed(advice.expected_gain)} (95%: {low} to {high}); "
                f"{links}{_signed(advice.gain_without_singletons)} without singletons"
            ),
        )
    yield "Stop", advice.stopping
    yield "Guidelines", advice.guidelines
    if probe := advice.probe:
        scores = ", ".join(f"{name} {points(f1)}" for name, f1 in probe.f1.items())
        yield "Probe", f"{probe.mentions} mentions in {probe.hours:g} hours. F1 on them: {scores}"
    yield "Confidence", f"{advice.confidence}. {advice.reason}"
    if live := advice.rollback:
        when = f"every {live.interval} sentences" if live.interval else "none"
        took = f"{live.latency_p95_ms:.0f} ms at the 95th percentile"
        yield "Rollback", f"{when}: {took}, {_signed(live.final_f1_gain)} F1"
    if advice.latency_problem:
        yield "Latency", advice.latency_problem
    if not advice.domain:
        yield "Most like", ", ".join(near.domain for near in advice.similar_domains)


def _fact(label: str, text: str) -> str:
    return _wrapped(f"{label:12}", text)


def _wrapped(label: str, text: str) -> str:
    return textwrap.TextWrapper(100, label, " " * len(label), break_on_hyphens=False).fill(text)
