"""A small labelled sweep with which a team can check the advice on its own text."""

import json
import math
from collections.abc import Sequence

from analysis.axes import Plan
from analysis.names import BASELINE, WHOLE_DOCUMENT
from analysis.recommender.messages import Pilot
from analysis.recommender.profile import Profile
from coref.active.strategies import question_of
from coref.settings import AnnotationCosts

MOST_SPANS = 300
"""A pilot checks the start of a larger budget."""
SEEDS = 10
_POOL_SHARE = 2 / 3
_MENTIONS_PER_QUERY = 3
"""The pool holds this many mentions for each one asked about, so that strategies can differ."""
_FEWEST_DOCUMENTS = 12
_FEWEST_WORDS = 2400
_SHORTEST_DOCUMENT, _LONGEST_DOCUMENT = 40, 1000


def plan_pilot(
    ranked: Sequence[Plan],
    spans: int,
    profile: Profile,
    mentions_per_word: float,
    singletons: bool | None,
    costs: AnnotationCosts,
) -> Pilot:
    """The advised plan against the next two strategies and the baseline."""
    best, spans = ranked[0], min(spans or MOST_SPANS, MOST_SPANS)
    leaders = list(dict.fromkeys(plan.strategy for plan in ranked))[:3]
    words = math.ceil(_MENTIONS_PER_QUERY * spans / mentions_per_word / _POOL_SHARE / 100) * 100
    words = max(words, _FEWEST_WORDS)
    length = min(max(profile.words / profile.documents, _SHORTEST_DOCUMENT), _LONGEST_DOCUMENT)
    documents = max(_FEWEST_DOCUMENTS, math.ceil(words / length))
    guideline = "" if singletons is None else f"    singletons: {json.dumps(singletons)}\n"
    spec = (
        f"# Label {documents} documents or passages of about {words // documents} words in full,\n"
        "# put them in ./pilot, and run: corefsweep al pilot.yaml\n"
        "# A pilot can cost more than a small budget. Its labels can also train the final model.\n"
        f"domains:\n  - corpus: ./pilot\n{guideline}"
        f"model: {json.dumps(best.model)}\nfine_tuning: {best.fine_tuning}\n"
        f"strategies: {json.dumps(list(dict.fromkeys([*leaders, BASELINE])))}\n"
        f"k: {min(best.k, spans)}\nm: {best.m}\nspans: {spans}\nseeds: {SEEDS}\nceiling: false\n"
    )
    hours = question_of(WHOLE_DOCUMENT).hours(costs, words * mentions_per_word, float(words))
    return Pilot(documents=documents, words=words, hours=round(hours, 1), spec=spec)
