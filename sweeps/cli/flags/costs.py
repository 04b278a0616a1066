"""The flags that price an annotator's time."""

from dataclasses import asdict, dataclass
from pathlib import Path

from cyclopts import Parameter

from coref.settings import AnnotationCosts


@Parameter(name="*", group="An annotator's time")
@dataclass(frozen=True, kw_only=True)
class Costs:
    """The prices that the command line gives, each in seconds."""

    span_seconds: float | None = None
    """To label a span. By default, 32."""
    word_seconds: float | None = None
    """To read a word. By default, 0.13."""
    mention_seconds: float | None = None
    """To mark and link a mention in a passage, as under whole-doc. By default, 16."""
    boundary_seconds: float | None = None
    """To mark a mention with no link, or to correct a boundary. By default, 8."""
    costs_from: Path | None = None
    """A labelling project whose measured times replace those defaults."""

    def given(self) -> dict[str, float]:
        """The prices that the flags set, by name. A price's own flag overrides --costs-from."""
        own = {k: v for k, v in vars(self).items() if k != "costs_from" and v is not None}
        if not self.costs_from:
            return own
        from sweeps.annotation.costs import costs_of

        return asdict(costs_of(self.costs_from)) | own

    def resolved(self) -> AnnotationCosts:
        """Every price: as given, or else its default."""
        return AnnotationCosts(**self.given())

    def if_given(self) -> AnnotationCosts | None:
        """Every price, or None if no flag sets any."""
        return None if self == Costs() else self.resolved()
