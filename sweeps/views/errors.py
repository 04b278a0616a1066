"""An error analysis for a terminal or as a page, from the same data as its JSON, in points."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from analysis.names import counted
from coref.error_analysis.kinds import CHANGE_KINDS, ERROR_KINDS
from coref.error_analysis.mention_types import MENTION_TYPES
from sweeps.terminal import columns, printable
from sweeps.views.pages import templates

Data = Mapping[str, Any]

_LONGEST_MENTION = 24
_ANSWERS = {
    "not-mention": "Not a mention",
    "first-mention": "The first mention of its entity",
    "linked": "Linked to an earlier mention",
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


class Quote(NamedTuple):
    """A span in its context. `label` says how it bears on the example's own span, if it is not."""

    label: str
    before: str
    text: str
    after: str


class Example(NamedTuple):
    quotes: list[Quote]
    facts: str


class Group(NamedTuple):
    heading: str
    examples: list[Example]


@dataclass(frozen=True)
class View:
    """What is shown of an analysis: a table with a header row, and examples under headings."""

    title: str
    table: Sequence[Sequence[str]]
    note: str
    sections: Mapping[str, list[Group]]

    def as_text(self) -> str:
        """For a terminal, with each span in double brackets."""
        parts = [printable(self.title, keep="\n"), columns(self.table), self.note]
        for section, groups in self.sections.items():
            parts += [f"== {section} =="] * bool(section and groups)
            parts += [
                "\n".join([heading, *(printable(x) for one in examples for x in _lines(one))])
                for heading, examples in groups
            ]
        return "\n\n".join(parts) + "\n"

    def as_page(self) -> str:
        """One HTML file, which loads nothing else and has no script."""
        return templates().get_template("errors.html").render(view=self)


def errors_view(summary: Data) -> View:
    """The view of an `ErrorAnalysis.summary`: the kinds of error, and examples."""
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
    note = "A cost is the F1 gained by putting only those errors right. Costs do not add up."
    examples = {"": _groups(summary["kinds"], ERROR_KINDS)}
    return View(title, [("", "errors", "F1 cost", *MENTION_TYPES), *rows], note, examples)


def trial_view(summary: Data) -> View:
    """The view of a trial: the errors that remain, what its labels changed, and what it picked."""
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
    related = _RELATED | {"response": "the model has"}
    sections = {
        "Errors that remain": _groups(summary["kinds"], ERROR_KINDS, related),
        "Of those, new errors": _groups(summary["new"], ERROR_KINDS, related),
        "Mended errors": _groups(summary["mended"], ERROR_KINDS, {**related, "response": "it had"}),
        "Picked for labelling": _groups(summary["picked"], _ANSWERS),
    }
    return View(title, [header, *rows], note, sections)


def changes_view(summary: Data) -> View:
    """The view of what changed between two models, whose names are `old` and `new` in `summary`."""
    title = (
        f"From {printable(summary['old'])} to {printable(summary['new'])}\n"
        f"{summary['changed_documents']:,} of {counted(summary['documents'], 'document')} changed, "
        f"from {summary['old_mentions']:,} mentions to {summary['new_mentions']:,}. "
        f"The models agree at {_points(summary['agreement'])} CoNLL F1"
    )
    rows = [
        (heading, *(f"{count:,}" for count in (kind["count"], *kind["by_type"].values())))
        for heading, kind in zip(CHANGE_KINDS.values(), summary["changes"].values(), strict=True)
    ]
    note = "Without labels, nothing says which model is right. Judge that from the examples."
    related = {"response": "now", "merged_with": "now merged with", "split_from": "now split from"}
    examples = {"": _groups(summary["changes"], CHANGE_KINDS, related)}
    return View(title, [("", "changes", *MENTION_TYPES), *rows], note, examples)


def _groups(
    groups: Data, headings: Mapping[str, str], related: Mapping[str, str] = _RELATED
) -> list[Group]:
    return [
        Group(
            f"{headings[name]} ({len(group['examples']):,} of {group['count']:,})",
            [_example(one, related) for one in group["examples"]],
        )
        for name, group in groups.items()
        if group["examples"]
    ]


def _example(example: Data, related: Mapping[str, str]) -> Example:
    facts = [example["document"], f"word {example['span'][0]}"]
    facts += [f"cycle {example['cycle']}"] if "cycle" in example else []
    if example.get("mentions", 1) > 1:
        facts.append(f"{example['mentions']} mentions of {_short(example['entity'])}")
    elif example.get("entity", example["text"]) != example["text"]:
        facts.append(f"a mention of {_short(example['entity'])}")
    spans = {"": example} | {words: example[k] for k, words in related.items() if k in example}
    quotes = [
        Quote(label, s["before"], _short(s["text"]), s["after"]) for label, s in spans.items()
    ]
    return Example(quotes, ", ".join(facts))


def _lines(example: Example) -> Iterator[str]:
    for label, before, text, after in example.quotes:
        yield (f"      {label}: " if label else "  ") + f"{before} [[{text}]] {after}".strip()
    yield f"      ({example.facts})"


def _short(text: str) -> str:
    words, half = text.split(" "), _LONGEST_MENTION // 2
    return " ".join([*words[:half], "...", *words[-half:]]) if len(words) > 2 * half + 1 else text


def _points(fraction: float) -> str:
    return f"{100 * fraction:z.1f}"
