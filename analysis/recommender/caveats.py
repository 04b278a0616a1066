"""Why advice is what it is, how far it can be trusted, and what it has not been tested on."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from analysis.axes import document_limit
from analysis.curves.standings import Status
from analysis.names import counted, listed, points
from analysis.recommender.guidelines import IN_PLAIN_WORDS, guidelines_of
from analysis.recommender.messages import Confidence
from analysis.recommender.probe import FEWEST_MENTIONS
from analysis.recommender.similarity import oddities
from analysis.recommender.situation import Situation
from analysis.recommender.wording import hours_text
from coref.active.records import METHOD_VERSION
from coref.active.strategies import question_of
from coref.models.cards import MULTILINGUAL

FEWEST_WORDS = 500
FEWEST_DOMAINS = 4
FIRM_SEEDS = 5
FIRM_STRATEGIES = 3
_SETTLED = (Status.LEADS, Status.BEHIND, Status.EQUAL, Status.EARLY)


@dataclass(frozen=True)
class Caveats:
    situation: Situation

    @cached_property
    def doubts(self) -> list[str]:
        """Each makes the confidence low."""
        situation, budget = self.situation, self.situation.question.budget
        forecast, words, found = situation.forecast, situation.profile.words, []
        if budget.amount < forecast.first.min():
            found.append(f"a budget of {budget} is less than the smallest cycle in the evidence")
        if situation.domain:
            return found + ["it has been swept with one seed only"] * (self._seeds == 1)
        if len(forecast.domains) < FEWEST_DOMAINS:
            found.append(f"the evidence is from {counted(len(forecast.domains), 'domain')} only")
        elif words < FEWEST_WORDS:
            found.append(
                f"{counted(words, 'word')} cannot show what a domain is like "
                f"(give at least {FEWEST_WORDS})"
            )
        elif odd := oddities(situation.profile, list(situation.basis.evidence.domains.values())):
            found.append(f"the text is unlike any known domain: {listed(odd, 3)}")
        return found

    @property
    def confidence(self) -> Confidence:
        if self.doubts:
            return "low"
        strategies = {plan.strategy for plan in self.situation.forecast.plans}
        is_firm = self._seeds >= FIRM_SEEDS and len(strategies) >= FIRM_STRATEGIES
        is_settled = all(status in _SETTLED for status in self.situation.standings)
        return "high" if is_firm and is_settled and not any(self._mismatches()) else "medium"

    @property
    def reason(self) -> str:
        situation, standings = self.situation, self.situation.standings
        if situation.domain:
            grounds = f"{situation.domain} has been swept, with {counted(self._seeds, 'seed')}."
        else:
            known = counted(len(situation.forecast.domains), "known domain")
            means = (
                "your guidelines and your probe" if situation.probe_counts else "your guidelines"
            )
            grounds = f"This is forecast from {known}, by {means}."
        close = sum(status is Status.EQUAL for status in standings)
        unsettled = sum(status not in _SETTLED for status in standings)
        ties = [
            *[f"about equal to {close}"] * bool(close),
            *[f"too close to call against {unsettled}"] * bool(unsettled),
        ]
        if len(standings) == 1:
            standing = "No other plan fits."
        elif situation.labels_nothing:
            standing = (
                f"None of {counted(len(standings), 'plan')} buys enough to be worth its hours."
            )
        else:
            standing = f"Of {counted(len(standings), 'plan')} this one leads, and is "
            standing += f"{' and '.join(ties) or 'clear of the others'}."
        doubts = f" Treat it with care, because {'; and '.join(self.doubts)}." * bool(self.doubts)
        return f"{grounds} {standing}{doubts}"

    @property
    def guidelines(self) -> str:
        situation, question = self.situation, self.situation.question
        if situation.domain:
            known = situation.basis.evidence.domains[situation.domain]
            marks = IN_PLAIN_WORDS[guidelines_of(known.entities, known.singletons)]
            return f"{situation.domain} marks {marks}."
        marks = IN_PLAIN_WORDS[situation.guidelines]
        if situation.guidelines != situation.declared:
            return f"Your probe is best matched by the model that marks {marks}."
        if len(situation.basis.sources) == 1:
            return f"The model that you named marks {marks}."
        if question.entities or question.singletons is not None or situation.probe_counts:
            return f"You mark {marks}."
        return f"You did not say what you mark, so this assumes {marks}."

    @cached_property
    def stop_hours(self) -> float | None:
        decider = self.situation.by_hours
        plan, hours = decider.decide(math.inf)
        return round(hours, 2) if hours < 0.9 * decider.limit(plan) else None

    @property
    def stopping(self) -> str:
        decider, worth = self.situation.by_hours, self.situation.question.point_hours
        plan, hours = decider.decide(math.inf)
        rule = f"a point of F1 costs more than {hours_text(worth)}"
        if self.stop_hours is None and decider.text_limits[plan] < decider.forecast.end[plan]:
            return (
                f"Your text, of about {counted(self.situation.mentions, 'mention')}, runs out "
                f"after {hours_text(decider.limit(plan))}. If it is a sample, say how many words "
                "you have in all."
            )
        if self.stop_hours is None:
            end = hours_text(decider.limit(plan))
            return f"Labels still pay where the evidence ends, at {end}."
        if hours <= decider.spent:
            return f"At every budget in the evidence, {rule}."
        f1 = points(decider.forecast.at("f1", plan, hours))
        return f"Labels stop paying at {hours_text(hours)} and {f1} F1: beyond that, {rule}."

    def untested(self) -> Iterator[str]:
        """Rollback has its own."""
        situation, question = self.situation, self.situation.question
        evidence, forecast = situation.basis.evidence, situation.forecast
        best = forecast.plans[situation.decision.plan]
        if situation.domain:
            every = dict.fromkeys(plan.strategy for plan in evidence.curves.plans)
            ran = set(evidence.table["strategy"][evidence.table["domain"] == situation.domain])
            if absent := [name for name in every if name not in ran]:
                yield f"{listed(absent)} did not run on {situation.domain}."
            if (situation.domain, best.model) in evidence.curves.siblings:
                yield f"{best.model} was trained on other documents of this corpus."
        else:
            yield from self._about_new_text()
        if best.model == MULTILINGUAL:
            yield (
                "The shipped trials began from models that had not seen their language. "
                f"{MULTILINGUAL} has seen Dutch and French, and may start higher on those."
            )
        if question.budget.amount > 1.1 * forecast.end.max():
            yield f"{question.budget} is beyond the evidence, so what the rest buys is unknown."
        if document_limit(best.m) > (question.max_m or math.inf):
            yield f"The trials had m = {best.m}, and not your limit of {question.max_m}."
        if question_of(best.strategy).by_passage and not situation.labels_nothing:
            seconds = getattr(question, question_of(best.strategy).price)
            yield f"It assumes {seconds:g} seconds for each mention, and that none is overlooked."
        if not situation.labels_nothing:
            yield (
                "The trials trained on every label. The command keeps a fifth of the budget to "
                "measure your F1, unless you add --held-out 0."
            )
        if departures := evidence.pooled[0].departures:
            yield f"All the trials behind this advice had {listed(departures)}."
        if (version := evidence.pooled[0].version) < METHOD_VERSION:
            yield (
                f"The trials ran under an earlier learner (method {version}, where today's is "
                f"{METHOD_VERSION}), so labels may buy more or less today."
            )
        used = (f for f in evidence.pooled if f.domains.keys() & set(forecast.domains))
        replaced = {str(file.model.name) for file in used if file.model.is_replaced}
        if replaced and (best.model in replaced or not situation.domain):
            yield (
                f"The trials started from earlier weights of {listed(sorted(replaced))}, so "
                "today's may score otherwise, with labels and without."
            )
        yield from self._mismatches()

    def _about_new_text(self) -> Iterator[str]:
        situation, evidence = self.situation, self.situation.basis.evidence
        if situation.probe and situation.probe.mentions < FEWEST_MENTIONS:
            yield f"The probe has under {FEWEST_MENTIONS} mentions, too few to move the forecast."
        elif situation.probe and not situation.probe_counts:
            yield "This model's evidence has no probes, so yours did not move the forecast."
        alike = [
            name
            for name, known in evidence.domains.items()
            if guidelines_of(known.entities, known.singletons) == situation.guidelines
        ]
        related = {case.domain for case in evidence.curves.siblings}
        if len(alike) < 3:
            tried = f"{listed(alike)} only" if alike else "no domain"
            yield f"Guidelines like yours were tried on {tried}."
        elif related.issuperset(alike) and not situation.probe_counts:
            yield (
                "Guidelines like yours were tried only on the corpus that the source model "
                "learned from, so your text may start lower and gain more."
            )

    def _mismatches(self) -> Iterator[str]:
        """Between the user's guidelines and those of a swept domain."""
        situation, question = self.situation, self.situation.question
        if not (known := situation.basis.evidence.domains.get(situation.domain or "")):
            return
        if question.singletons is False and known.singletons:
            yield "Singletons were left out of the scores, but the trials' labels marked them."
        if question.singletons and not known.singletons:
            yield f"{situation.domain} does not mark singletons."
        if question.entities and known.entities not in (None, question.entities):
            yield f"{situation.domain} marks other types of entity than you do."

    @property
    def _seeds(self) -> int:
        """0 for text that has not been swept."""
        situation = self.situation
        return len(situation.forecast.sample(*situation.decision)) if situation.domain else 0
