"""The routes that show a swept domain's own results."""

from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from fastapi import APIRouter, HTTPException, Response

from analysis.curves.prices import DEFAULT_COSTS, hours_of
from analysis.errors import RequestError, TableError
from analysis.names import STRATEGY_SUMMARIES
from analysis.penalty import penalty_matrix
from analysis.recommender.adviser import Adviser
from analysis.recommender.messages import AdviceRequest, Count, Positive
from analysis.recommender.wording import domain_title
from analysis.report.exports import to_csv
from coref.errors import SettingsError


def domain_routes(adviser: Adviser) -> APIRouter:
    """The routes under `/domains`."""
    router = APIRouter(prefix="/domains")

    def found(name: str) -> str:
        try:
            return adviser.find(name)
        except RequestError as error:
            raise HTTPException(404, str(error)) from None

    def rows_of(name: str) -> pd.DataFrame:
        table = adviser.domains[name := found(name)].table
        rows = table[table["domain"] == name].dropna(axis="columns", how="all")
        return rows.assign(hours=hours_of(rows, DEFAULT_COSTS))

    @router.get("")
    @cache
    def domains() -> list[dict[str, Any]]:
        """The domains that have been swept. `source_f1` is that of the best source model."""
        listing = []
        for name, evidence in adviser.domains.items():
            known, starts = evidence.domains[name], rows_of(name).query("cycle == 0")
            by_source = starts.groupby(["model", "seed"])["f1"].mean().groupby("model").mean()
            listing.append(
                {
                    "name": name,
                    "title": domain_title(name),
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
        listing = []
        for own in adviser.domains[name := found(name)].plans(name, AdviceRequest()):
            hours = np.unique(np.median(own["hours"], axis=0))
            listing.append(
                {"source_model": own.plan.model, "strategy": own.plan.strategy, "k": own.plan.k}
                | {"m": own.plan.m, "summary": STRATEGY_SUMMARIES.get(own.plan.strategy)}
                | {"hours": hours.round(3).tolist()}
                | {"f1": own.along("f1", "hours", hours).mean(axis=0).round(4).tolist()}
            )
        return listing

    @router.get("/{name:path}/penalty")
    def penalty(
        name: str, spans: Count | None = None, hours: Positive | None = None
    ) -> dict[str, Any]:
        """How often the row's strategy significantly beats the column's, up to any budget given.

        An entry is null where the two never met.
        """
        try:
            matrix = penalty_matrix(rows_of(name), spans=spans, hours=hours)
        except (TableError, SettingsError) as error:
            raise HTTPException(404 if isinstance(error, TableError) else 422, str(error)) from None
        summaries = [STRATEGY_SUMMARIES.get(strategy) for strategy in matrix.names]
        return matrix.as_json() | {"notes": matrix.notes, "summaries": summaries}

    return router
