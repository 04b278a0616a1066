"""Advice as a terminal shows it: the verdict, the command and a chart, and the rest on request."""

import textwrap
from collections.abc import Iterator
from functools import partial

from analysis.names import points
from analysis.recommender.messages import Advice
from sweeps.terminal import columns

_BAR = 30
_signed = partial(points, signed=True)


def describe(advice: Advice, details: bool) -> str:
    """The text that `corefsweep recommend` prints."""
    parts = [_wrapped("", advice.verdict), f"    {advice.command}", _chart(advice)]
    facts = [*_facts(advice), *(_details(advice) if details else [])]
    parts.append("\n".join(_wrapped(f"{label:12}", text) for label, text in facts))
    return "\n\n".join(
        [*parts, *(_tables(advice) if details else ["For the rest, add --details."])]
    )


def _chart(advice: Advice) -> str:
    """A bar for the gain that each budget would buy. The scale is at least five points."""
    most = max(0.05, *(point.gain for point in advice.outlook))
    rows = [
        (
            f"{p.hours:g}",
            f"{p.spans:,.0f}",
            points(p.f1),
            " to ".join(map(points, p.f1_interval)),
            _signed(p.gain),
        )
        for p in advice.outlook
    ]
    bars = ["", *("\N{FULL BLOCK}" * round(_BAR * point.gain / most) for point in advice.outlook)]
    lines = columns([("Hours", "labels", "F1", "90% interval", "gain"), *rows], left=0).splitlines()
    return "\n".join(f"{line}  {bar}".rstrip() for line, bar in zip(lines, bars, strict=True))


def _facts(advice: Advice) -> Iterator[tuple[str, str]]:
    """What is always shown: how far to trust the advice, and answers to what the user asked."""
    yield "Confidence", f"{advice.confidence}. {advice.reason}"
    if advice.outdated:
        yield "Evidence", advice.outdated
    if advice.probe:
        yield "Probe", advice.probe.explanation
    if live := advice.rollback:
        when = f"every {live.interval} sentences" if live.interval else "none"
        took = f"{live.latency_p95_ms:.0f} ms at the 95th percentile"
        yield "Rollback", f"{when}: {took}, {_signed(live.final_f1_gain)} F1"
    if advice.latency_problem:
        yield "Latency", advice.latency_problem


def _details(advice: Advice) -> Iterator[tuple[str, str]]:
    yield "Work", advice.work
    if advice.spans:
        links = (
            "" if advice.muc_gain is None else f"{_signed(advice.muc_gain)} in links (MUC), and "
        )
        gain = (
            f"{_signed(advice.expected_gain)} (95%: {' to '.join(map(_signed, advice.interval))})"
        )
        yield "Gain", f"{gain}; {links}{_signed(advice.gain_without_singletons)} without singletons"
    yield "Stop", advice.stopping
    yield "Guidelines", advice.guidelines
    yield "Language", advice.language
    if advice.probe:
        yield (
            "F1 on probe",
            ", ".join(f"{name} {points(f1)}" for name, f1 in advice.probe.f1.items()),
        )
    if not advice.domain:
        yield "Most like", ", ".join(near.domain for near in advice.similar_domains)
    for note in advice.untested:
        if note not in (advice.latency_problem, advice.outdated):
            yield "Not tested", note


def _tables(advice: Advice) -> Iterator[str]:
    if advice.probe_command:
        yield "To sharpen this, label a probe of 20 minutes, and ask again with --probe probe:"
        yield f"    {advice.probe_command}"
    if advice.other_guidelines:
        marks = [(other.marks, other.source_model) for other in advice.other_guidelines]
        yield columns([("If you mark", "start from"), *marks], left=2)
    others = [
        (a.strategy, a.source_model, a.k, a.m, points(a.expected_f1), f"{a.hours:.1f}", a.standing)
        for a in advice.alternatives
    ]
    if others:
        header = ("Alternatives", "source model", "k", "m", "F1", "hours", "standing")
        yield columns([header, *others], left=2)


def _wrapped(label: str, text: str) -> str:
    return textwrap.TextWrapper(100, label, " " * len(label), break_on_hyphens=False).fill(text)
