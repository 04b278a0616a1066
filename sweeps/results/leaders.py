"""Each domain's best plan, as the report ranks them."""

from analysis.curves.domain import domains
from analysis.curves.standings import Comparison
from analysis.tables.tidy import tidy
from ray_jobs.cells.active import TRIAL
from ray_jobs.tracking.reader import StoredRun, StoredSweep
from sweeps.results.joining import finished_runs
from sweeps.results.tables import active_table


def leading_trials(sweep: StoredSweep) -> dict[str, StoredRun]:
    """By domain, the trial with the lowest seed of the best plan at the lowest rate of error.

    The seed with the best score would be a choice made on test data.
    """
    table = active_table(sweep)
    runs = {
        (run.params["domain"], plan, int(run.params["seed"])): run
        for run, plan in finished_runs([sweep], TRIAL)
    }
    leading: dict[str, StoredRun] = {}
    for domain in () if table.empty else domains(tidy(table)):
        if domain.plans and domain.name not in leading:
            best = Comparison(domain.plans, domain.budget()).leader.curves
            leading[domain.name] = runs[domain.name, best.plan, int(min(best.seeds))]
    return leading
