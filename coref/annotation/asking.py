"""The kinds of question that a project can put to a person."""

from coref.active.questions import DocumentQuestion, SpanQuestion
from coref.active.strategies import STRATEGIES, load_strategy
from coref.errors import SettingsError

ASKED = (SpanQuestion(), DocumentQuestion())


def check_askable(strategy: str) -> None:
    question = load_strategy(strategy).question
    if question in ASKED:
        return
    what = (
        "boundaries to be corrected"
        if isinstance(question, SpanQuestion)
        else "passages to be marked"
    )
    others = [name for name, each in STRATEGIES.items() if each.question in ASKED]
    raise SettingsError(
        f"{strategy} asks for {what}, which a labelling project cannot do yet; only sweeps "
        f"simulate it. Choose from {', '.join(others)}"
    )
