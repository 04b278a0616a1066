"""What a trial picked, and what its labels did to the errors on the scored documents."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any, get_args

from coref.active.records import Answer, CycleRecord
from coref.corpora import Split
from coref.document import Document
from coref.error_analysis.analysis import ErrorAnalysis, Snippet, in_turns
from coref.models.store import SavedModel
from sweeps.results.recorded_cells import RecordedCell

PASSAGE = "passage"

if TYPE_CHECKING:
    from coref.encoding.placement import Device


def cell_errors(
    cell: RecordedCell, device: str, singletons: bool, examples: int | None
) -> dict[str, Any]:
    """The errors of a trial's model, which of its source's it mended, and what it picked.

    The result is JSON, with at most `examples` of each kind. Singletons count if `singletons` and
    the corpus both say so.
    """
    adapted, (_, split) = cell.model(device), cell.data
    before, after = (
        _analysed(model, split, cell.placed(device), singletons and split.singletons)
        for model in (cell.source(0), adapted)
    )
    picks = list(_picks(cell.records, split.pool))
    picked = {
        answer: {
            "count": len(own),
            "examples": in_turns(own, lambda pick: pick["cycle"])[:examples],
        }
        for answer in (*get_args(Answer), PASSAGE)
        if (own := [pick for pick in picks if pick["answer"] == answer])
    }
    return {
        **after.summary(examples),
        "cell": cell.run.name,
        "cycle": cell.records[-1].cycle,
        "refitted": cell.is_refitted,
        "spans": cell.records[-1].spans,
        "source": before.summary(examples=0),
        "mended": before.right_in(after, examples),
        "new": after.right_in(before, examples),
        "picked": picked,
    }


def _analysed(model: SavedModel, split: Split, device: "Device", singletons: bool) -> ErrorAnalysis:
    return ErrorAnalysis.of(model.load(device), split.evaluation, singletons)


def _picks(records: Sequence[CycleRecord], pool: Sequence[Document]) -> Iterator[dict[str, Any]]:
    for record in records:
        for label in record.labels:
            text = pool[label.document]
            related = {"antecedent": label.antecedent, "asked": label.asked}
            yield {
                **{"cycle": record.cycle, "document": text.id, "answer": label.answer},
                **asdict(Snippet.of(text, label.span)),
                **{name: asdict(Snippet.of(text, span)) for name, span in related.items() if span},
            }
        for passage in record.passages:
            text = pool[passage.document]
            yield {
                **{"cycle": record.cycle, "document": text.id, "answer": PASSAGE},
                **asdict(Snippet.of(text, (passage.start, passage.last[1]))),
            }
