"""The routes that show a swept domain's own results."""

from functools import cache
from typing import Any

import pandas as pd
from fastapi import APIRouter, HTTPException, Response

from analysis.curves.prices import DEFAULT_COSTS, hours_of
from analysis.errors import QuestionError, TableError
from analysis.names import STRATEGY_SUMMARIES
from analysis.penalty import penalty_matrix
from analysis.recommender.adviser import Adviser
from analysis.recommender.outcomes import known_mean
from analysis.report.exports import to_csv


def domain_routes(adviser: Adviser) -> APIRouter:
    router = APIRouter(prefix="/domains")

    def found(name: str) -> str:
        try:
            return adviser.find(name)
        except QuestionError as error:
            raise HTTPException(404, str(error)) from None

    def rows_of(name: str) -> pd.DataFrame:
        table = adviser.domains[name := found(name)].evidence.table
        rows = table[table["domain"] == name].dropna(axis="columns", how="all")
        return rows.assign(hours=hours_of(rows, DEFAULT_COSTS))

    @router.get("")
    @cache
    def domains() -> list[dict[str, Any]]:
        """The domains that have been swept. `source_f1` is that of the best source model."""
        listing = []
        for name, basis in adviser.domains.items():
            known, starts = basis.evidence.domains[name], rows_of(name).query("cycle == 0")
            by_source = starts.groupby(["model", "seed"])["f1"].mean().groupby("model").mean()
            listing.append(
                {
                    "name": name,
                    **known.model_dump(
                        include={"corpus", "singletons", "entities", "pool_words", "language"}
                    ),
                    "trials": len(starts),
                    "seeds": starts["seed"].nunique(),
                    "most_spans": int(starts["budget"].max()),
                    "source_f1": round(float(by_source.max()), 4),
                    "profile": known.profile.features,
                }
            )
        return listing

    @router.get("/{name:path}/results")
    def results(name: str) -> list[dict[str, Any]]:
        """A row for each cycle of each trial. Cycle 0 is the source model."""
        rows = rows_of(name)
        return rows.astype(object).where(rows.notna(), None).to_dict("records")

    @router.get("/{name:path}/results.csv", response_class=Response)
    def results_csv(name: str) -> Response:
        """The same, for `corefsweep report`."""
        return Response(to_csv(rows_of(name)), media_type="text/csv")

    @router.get("/{name:path}/curves")
    def curves(name: str) -> list[dict[str, Any]]:
        """Each plan's mean F1 against annotator hours, at the default prices."""
        evidence = adviser.domains[name := found(name)].evidence
        outcomes, listing = evidence.curves.along("hours", DEFAULT_COSTS, None), []
        for case, plan in zip(*outcomes.ran.nonzero(), strict=True):
            if outcomes.cases[case].domain == name:
                own, end = outcomes.plans[plan], known_mean(outcomes.end[case, plan], 0)
                hours = outcomes.budgets.clip(max=end)[: outcomes.budgets.searchsorted(end) + 1]
                f1 = known_mean(outcomes.curves["f1"][case, plan], 0)[: len(hours)]
                listing.append(
                    {
                        **{"source_model": outcomes.cases[case].source, "strategy": own.strategy},
                        **{"k": own.k, "m": own.m, "summary": STRATEGY_SUMMARIES.get(own.strategy)},
                        **{"hours": hours.round(3).tolist(), "f1": f1.round(4).tolist()},
                    }
                )
        return listing

    @router.get("/{name:path}/penalty")
    def penalty(name: str) -> dict[str, Any]:
        """How often the row's strategy significantly beats the column's, by paired t-tests."""
        try:
            matrix = penalty_matrix(rows_of(name))
        except TableError as error:
            raise HTTPException(404, str(error)) from None
        return {
            "strategies": matrix.strategies,
            "matrix": matrix.matrix.tolist(),
            "mean_penalty": matrix.mean_penalty,
            "notes": matrix.notes,
        }

    return router
