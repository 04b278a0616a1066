"""What masking, answering at once and rollback cost or gain. docs/findings.md has the tables.

python -m benchmarks.online.talk
"""

import pandas as pd

import sweeps
from analysis.names import NO_VALUE, points
from benchmarks.findings import show, with_interval

SHARED = {
    "name": "talk",
    "domains": [
        {"corpus": "litbank", "evaluation_documents": 4},
        {"corpus": "friends", "evaluation_documents": 30},
    ],
    "pool_words": 8000,
    "training": {"epochs": 4},
    "seeds": 3,
    "timed_documents": 3,
    "timed_prefixes": 11,
}
MASKS = ("full/full", "full/masked", "masked/masked")


def main() -> None:
    sweeps.run_online(SHARED, systems="offline", masks=MASKS)
    online = {"systems": ["naive-c2f", "icoref"], "masks": MASKS[-1], "rollback": [0, 5]}
    table = sweeps.run_online(SHARED, **online).set_index("seed")
    table["masks"] = table["train_mask"] + "/" + table["inference_mask"]
    show(("Domain", *MASKS), (_masking(*own) for own in table.groupby("domain")))
    systems = table[table["system"] != "offline"].groupby(["domain", "system", "rollback"])
    plain = table.query("system == 'icoref' and rollback == 0").groupby("domain")["final_f1"]
    header = ("Final F1", "Over `icoref`", "Running F1", "Wait", "95th", "Edits that fix, break")
    show(
        ("Domain", "System", *header),
        (
            (domain, f"r = {r}" if r else f"`{name}`", *_system(own, plain.get_group(domain)))
            for (domain, name, r), own in systems
        ),
    )


def _masking(domain: str, rows: pd.DataFrame) -> list[str]:
    f1 = rows[rows["system"] == "offline"].pivot(columns="masks", values="final_f1")
    return [
        domain,
        points(f1[MASKS[0]].mean()),
        *(with_interval(f1[m] - f1[MASKS[0]]) for m in MASKS[1:]),
    ]


def _system(rows: pd.DataFrame, plain: pd.Series) -> list[str]:
    lead, edits = rows["final_f1"] - plain, rows["edits"].sum()
    shares = (
        f"{(rows[f'edits_{n}'] * rows['edits']).sum() / edits:.0%}" for n in ("fixed", "broken")
    )
    return [
        points(rows["final_f1"].mean()),
        with_interval(lead) if lead.any() else NO_VALUE,
        points(rows["running_f1"].mean()),
        *(f"{rows[column].mean():,.0f}" for column in ("wait_cpu_ms", "latency_p95_cpu_ms")),
        ", ".join(shares) if edits else NO_VALUE,
    ]


if __name__ == "__main__":
    main()
