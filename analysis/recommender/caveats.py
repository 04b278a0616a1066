"""Why advice is what it is, how far it can be trusted, and what it has not been tested on."""

from collections.abc import Iterator

from analysis.axes import document_limit
from analysis.curves.standings import UNDECIDED, Status
from analysis.names import counted, listed, points
from analysis.recommender.decision import Decision
from analysis.recommender.messages import Confidence
from analysis.recommender.probe import FEWEST_MENTIONS
from analysis.recommender.profile import oddities
from analysis.recommender.wording import domain_title
from coref.active.records import METHOD_VERSION
from coref.active.strategies import question_of

FEWEST_WORDS = 500
FEWEST_CORPORA = 4
FIRM_SEEDS = 5
FIRM_STRATEGIES = 3
_UNSETTLED = (*UNDECIDED, Status.PROBABLY_BEHIND)


def confidence(decision: Decision) -> Confidence:
    """`low` with any doubt, and `high` only for a swept domain whose leader is settled."""
    if any(_doubts(decision)):
        return "low"
    comparison = decision.comparison
    strategies = {each.curves.plan.strategy for each in comparison.standings}
    is_firm = len(comparison.leader.final) >= FIRM_SEEDS and len(strategies) >= FIRM_STRATEGIES
    is_settled = not comparison.having(*_UNSETTLED) and not any(_mismatches(decision))
    return "high" if decision.target.domain and is_firm and is_settled else "medium"


def reason(decision: Decision) -> str:
    """What the advice rests on, and how the advised plan stands against the others."""
    comparison, domain = decision.comparison, decision.target.domain
    count, plans = len(comparison.leader.final), counted(len(comparison.ranked), "plan")
    grounds = f"This is the mean of {counted(count, 'known corpus', 'known corpora')}"
    grounds += ", moved by your probe" * decision.probe_counts
    if domain:
        grounds = f"{domain_title(domain)} has been swept, with {counted(count, 'seed')}"
    rivals = {"about equal to": (Status.EQUAL,), "too close to call against": _UNSETTLED}
    ties = [f"{words} {n}" for words, own in rivals.items() if (n := len(comparison.having(*own)))]
    standing = f"Of {plans} this one leads, and is {listed(ties) or 'clear of the others'}."
    if len(comparison.ranked) == 1:
        standing = "No other plan fits."
    elif decision.labels_nothing:
        standing = f"None of {plans} buys enough to be worth its hours."
    elif comparison.luck >= 0.0005:
        standing += f" Its F1 is lowered by {points(comparison.luck)} for the luck of coming first."
    doubts = "; and ".join(_doubts(decision))
    return f"{grounds}. {standing}" + f" Treat it with care, because {doubts}." * bool(doubts)


def outdated(decision: Decision) -> str | None:
    """A sentence on how the trials behind the advice differ from today's product, if they do."""
    evidence, files = decision.target.evidence, decision.target.evidence.files
    own = {(str(decision.target.domain), decision.plan.source_model)}
    used = decision.corpora.sources if decision.corpora else own
    replaced = {s.name for key, s in evidence.sources.items() if key in used and s.is_replaced}
    causes = []
    if (version := files[0].version) < METHOD_VERSION:
        causes.append(f"an earlier learner (method {version}, where today's is {METHOD_VERSION})")
    if replaced:
        causes.append(f"earlier weights of the source model{'s' * (len(replaced) > 1)}")
    if not causes:
        return None
    return f"These figures are from trials with {listed(causes)}, so yours may differ."


def untested(decision: Decision) -> Iterator[str]:
    """Sentences on the parts of the advice that the evidence does not cover."""
    request, target, leader = decision.request, decision.target, decision.comparison.leader.curves
    if target.domain:
        every = dict.fromkeys(target.evidence.table["strategy"])
        ran = {curves.plan.strategy for curves in decision.spending.plans}
        if absent := [name for name in every if name not in ran]:
            yield f"The strategies {listed(absent)} did not run on this domain."
        if leader.sibling:
            yield "The source model was trained on other documents of this corpus."
    elif not decision.probe_counts:
        yield "Only a probe lets your text, or your guidelines, move the forecast."
    if target.probe and target.probe.mentions < FEWEST_MENTIONS:
        yield f"The probe has under {FEWEST_MENTIONS} mentions, too few to move the forecast."
    elif target.probe and not decision.probe_counts:
        yield "This model's evidence has no probes, so yours did not move the forecast."
    if request.budget.amount > 1.1 * decision.spending.evidence_limit:
        yield f"{request.budget} is beyond the evidence, so what the rest buys is unknown."
    if request.max_m and document_limit(leader.plan.m) > request.max_m:
        yield f"The trials had m = {leader.plan.m}, and not your limit of {request.max_m}."
    if not decision.labels_nothing:
        if (question := question_of(leader.plan.strategy)).by_passage:
            seconds = getattr(request, question.price)
            yield f"It assumes {seconds:g} seconds for each mention, and that none is overlooked."
        yield "The trials trained on every label. A project keeps a fifth to measure your F1."
    if departures := target.evidence.files[0].departures:
        yield f"All the trials behind this advice had {listed(departures)}."
    yield from _mismatches(decision)


def _doubts(decision: Decision) -> Iterator[str]:
    """The reasons for low confidence."""
    budget, target = decision.request.budget, decision.target
    count, words = len(decision.comparison.leader.final), target.profile.words
    if budget.amount < min(c[budget.unit][:, 1].mean() for c in decision.spending.allowed):
        yield f"a budget of {budget} is less than the smallest cycle in the evidence"
    if target.domain:
        yield from ["it has been swept with one seed only"] * (count == 1)
    elif count < FEWEST_CORPORA:
        yield f"the evidence is from {counted(count, 'corpus', 'corpora')} only"
    elif words < FEWEST_WORDS:
        yield f"{counted(words, 'word')} cannot show a domain (give at least {FEWEST_WORDS})"
    elif odd := oddities(target.profile, [d.profile for d in target.evidence.domains.values()]):
        yield f"the text is unlike any known domain: {listed(odd, 3)}"


def _mismatches(decision: Decision) -> Iterator[str]:
    """How the user's guidelines differ from those of a swept domain."""
    request = decision.request
    if known := decision.target.evidence.domains.get(decision.target.domain or ""):
        if request.singletons is False and known.singletons:
            yield "Singletons were left out of the scores, but the trials' labels marked them."
        if request.singletons and not known.singletons:
            yield "This domain does not mark singletons."
        if request.entities and known.entities not in (None, request.entities):
            yield "This domain marks other types of entity than you do."
