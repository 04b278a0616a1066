"""What a reader should know before trusting a comparison."""

from collections.abc import Iterator

import numpy as np

from analysis.axes import document_limit
from analysis.curves.domain import Domain, Setting
from analysis.names import WHOLE_DOCUMENT, counted, listed
from analysis.statistics.testing import ROUNDING

_HARDLY_MORE = 1.25
_SAME_SOURCE = 1e-3


def caveats(domain: Domain) -> list[str]:
    """The domain's own notes, then each finding once, with the settings that it concerns."""
    findings: dict[str, list[str]] = {}
    for setting in domain.settings:
        for finding in (*_slack_limit(setting, domain), *_unfilled(setting), *_seeds(setting)):
            findings.setdefault(finding, []).append(setting.name)
    return [
        *domain.notes,
        *_unpaired_sources(domain),
        *(f"{'; '.join(names)}: {finding}" for finding, names in findings.items()),
    ]


def _slack_limit(setting: Setting, domain: Domain) -> Iterator[str]:
    limit = document_limit(setting.m)
    if limit == np.inf:
        return
    if limit >= setting.k:
        yield "m hardly binds, since k spans cannot come from more than k documents."
        return
    looser = [s for s in domain.settings if s.k == setting.k and document_limit(s.m) > limit]
    if looser:
        opened = _documents_read(looser[-1], cycle=1)
        if len(opened) and opened.mean() <= _HARDLY_MORE * limit:
            yield (
                f"m hardly binds. With m = {looser[-1].m}, the first cycle opens only "
                f"{opened.mean():.1f} documents on average."
            )
        return
    last_cycle = max(int(option.cycles.max()) for option in setting.options)
    opened = _documents_read(setting, last_cycle)
    if last_cycle > 1 and len(opened) and opened.max() <= limit:
        yield "m hardly binds. No whole trial opened more documents than one cycle may."


def _documents_read(setting: Setting, cycle: int) -> np.ndarray:
    """Without `whole-doc`, which reads few documents by design."""
    read = np.concatenate(
        [
            option.documents_read[(option.cycles == cycle) & (option.strategy != WHOLE_DOCUMENT)]
            for option in setting.options
        ]
    )
    return read[~np.isnan(read)]


def _unfilled(setting: Setting) -> Iterator[str]:
    most = max(option.spans.max() for option in setting.options)
    last_cycle = max(option.cycles.max() for option in setting.options)
    unfilled = [
        option.strategy
        for option in setting.options
        if (option.spans < np.minimum(option.cycles * setting.k, most)).any()
    ]
    if unfilled:
        yield f"k could not always be filled for {listed(unfilled)}."
    if early := [o.strategy for o in setting.options if o.cycles[:, -1].min() < last_cycle]:
        yield f"curves end early for {listed(early)}."
    if setting.budget < most:
        yield (
            f"strategies are compared at {counted(setting.budget, 'span')}, which every trial "
            f"reached, though some went on to {most:,.0f}."
        )


def _seeds(setting: Setting) -> Iterator[str]:
    if len({tuple(option.seeds) for option in setting.options}) > 1:
        yield "strategies have unequal seeds. Each comparison uses the seeds that both have."
    constant = [
        option.strategy
        for option in setting.options
        if len(option.seeds) > 1 and np.ptp(option.f1[:, -1]) < ROUNDING
    ]
    if constant:
        yield (
            f"every seed gave the same final F1 for {listed(constant)}, "
            "so the seeds say nothing about its noise."
        )


def _unpaired_sources(domain: Domain) -> Iterator[str]:
    first: dict[int, float] = {}
    for option in domain.options:
        for seed, f1 in zip(option.source.seeds, option.source.values, strict=True):
            if abs(first.setdefault(seed, f1) - f1) > _SAME_SOURCE:
                yield (
                    f"Trials with seed {seed} differ in F1 at cycle 0. They do not share "
                    "a source model and test set, so their comparison is unsound."
                )
                return
