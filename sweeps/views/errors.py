"""An error analysis for a terminal, from the same data as its JSON. Scores are in points."""

from collections.abc import Iterator, Mapping
from typing import Any

from analysis.names import counted
from coref.error_analysis.kinds import ERROR_KINDS
from coref.error_analysis.mention_types import MENTION_TYPES
from sweeps.terminal import columns, printable

Data = Mapping[str, Any]

_LONGEST_MENTION = 24
_ANSWERS = {
    "not-mention": "Picked, and not a mention",
    "first-mention": "Picked, and the first mention of its entity",
    "linked": "Picked, and linked to an earlier mention",
    "mention": "Marked as a mention, with no link",
    "passage": "Passages read",
}
_RELATED = {
    "response": "the response has",
    "merged_with": "merged with",
    "split_from": "split from",
    "antecedent": "antecedent",
    "asked": "corrected from",
}


def shown_errors(summary: Data) -> str:
    """The text for an `ErrorAnalysis.summary`: a table of the kinds of error, and examples."""
    title = (
        f"CoNLL F1 {_points(summary['conll_f1'])} on {counted(summary['documents'], 'document')}, "
        f"with {summary['key_mentions']:,} mentions in the key and "
        f"{summary['response_mentions']:,} in the response"
    )
    rows = [
        (
            heading,
            f"{kind['count']:,}",
            _points(kind["f1_cost"]),
            *(f"{own['count']:,} ({_points(own['f1_cost'])})" for own in kind["by_type"].values()),
        )
        for heading, kind in zip(ERROR_KINDS.values(), summary["kinds"].values(), strict=True)
    ]
    table = columns([("", "errors", "F1 cost", *MENTION_TYPES), *rows])
    note = "A cost is the F1 gained by putting only those errors right. Costs do not add up."
    return "\n\n".join([title, table, note, *_groups(summary["kinds"], ERROR_KINDS)])


def shown_cell(summary: Data) -> str:
    """The text for what a cell's labels changed: its errors before and after, and its picks."""
    source = summary["source"]
    title = (
        f"{printable(summary['cell'])}\n{counted(summary['spans'], 'label')} took F1 from "
        f"{_points(source['conll_f1'])} to {_points(summary['conll_f1'])} on "
        f"{counted(summary['documents'], 'scored document')}"
    )
    if summary["refitted"]:
        title += ", when refitted by today's method. The sweep scored another model"
    rows = [
        (
            heading,
            *(f"{side[kind]['count']:,}" for side in (source["kinds"], summary["kinds"])),
            *(f"{summary[change][kind]['count']:,}" for change in ("mended", "new")),
            *(_points(side["kinds"][kind]["f1_cost"]) for side in (source, summary)),
        )
        for kind, heading in ERROR_KINDS.items()
    ]
    header = ("", "before", "after", "mended", "new", "F1 cost before", "F1 cost after")
    note = (
        "Mended errors are now right, and new ones were right before. The rest of a change is "
        "errors that became another kind."
    )
    changes = (
        group
        for change in ("mended", "new")
        for group in _groups(
            summary[change],
            {kind: f"{change.title()}: {name.lower()}" for kind, name in ERROR_KINDS.items()},
        )
    )
    picks = _groups(summary["picked"], _ANSWERS)
    return "\n\n".join([title, columns([header, *rows]), note, *picks, *changes])


def _groups(groups: Data, headings: Mapping[str, str]) -> Iterator[str]:
    for name, group in groups.items():
        if examples := group["examples"]:
            heading = f"{headings[name]} ({len(examples):,} of {group['count']:,})"
            yield "\n".join([heading, *(printable(x) for one in examples for x in _lines(one))])


def _lines(example: Data) -> Iterator[str]:
    facts = [example["document"], f"word {example['span'][0]}"]
    facts += [f"cycle {example['cycle']}"] if "cycle" in example else []
    if example.get("mentions", 1) > 1:
        facts.append(f"{example['mentions']} mentions of {_short(example['entity'])}")
    elif example.get("entity", example["text"]) != example["text"]:
        facts.append(f"a mention of {_short(example['entity'])}")
    yield f"  {_in_context(example)}"
    yield from (
        f"      {words}: {_in_context(example[key])}"
        for key, words in _RELATED.items()
        if key in example
    )
    yield f"      ({', '.join(facts)})"


def _in_context(excerpt: Data) -> str:
    return f"{excerpt['before']} [[{_short(excerpt['text'])}]] {excerpt['after']}".strip()


def _short(text: str) -> str:
    words, half = text.split(" "), _LONGEST_MENTION // 2
    return " ".join([*words[:half], "...", *words[-half:]]) if len(words) > 2 * half + 1 else text


def _points(fraction: float) -> str:
    return f"{100 * fraction:z.1f}"
