"""Results of two versions of the method are never mixed. `tests/released` has real ones."""

import pytest

from analysis.recommender.adviser import Adviser
from analysis.recommender.files import own_folder
from coref.active.records import METHOD_VERSION
from coref.errors import CorefsweepError
from coref.models.store import read_model
from ray_jobs.tracking.conditions import METHOD
from ray_jobs.tracking.reader import sweep_to_resume
from ray_jobs.tracking.recorder import recording
from sweeps.results.tables import sweep_table
from tests.analysis.recommender.made_up import MODEL, domain, evidence_file
from tests.ray_jobs.toys import describe


def begin(name, version):
    """A launch that is killed before any cell starts."""
    with recording(name, [describe("a", conditions={METHOD: str(version)})]) as recorder:
        recorder.flush()


def test_only_a_sweep_of_today_s_method_resumes_or_joins_another(new_home):
    for name, change in {"before": -1, "today": 0, "later": 1}.items():
        begin(name, METHOD_VERSION + change)
    assert sweep_to_resume("today").progress == (0, 1)
    for name, cause in {"before": "an earlier method", "later": "a newer corefsweep"}.items():
        with pytest.raises(CorefsweepError, match=cause):
            sweep_to_resume(name)
    with pytest.raises(CorefsweepError, match="before was made under an earlier method than today"):
        sweep_table(["today", "before"])


@pytest.mark.parametrize("is_shipped", [True, False])
def test_a_domain_that_was_swept_again_is_answered_by_the_later_method_alone(
    new_home, small_model, caplog, is_shipped
):
    fingerprint = read_model("general" if is_shipped else small_model).fingerprint
    for name, version, seeds in (("before", METHOD_VERSION - 1, 5), ("today", METHOD_VERSION, 2)):
        evidence_file(
            {"notes": domain("notes")},
            {("notes", "passages"): 0.1},
            seeds=seeds,
            name=name,
            model=MODEL.model_copy(
                update={"hash": fingerprint, "name": "general" if is_shipped else None}
            ),
            method={"version": str(version), "fine_tuning": {"method": "threshold"}},
        ).save(own_folder())
    evidence = Adviser(None if is_shipped else small_model).domains["notes"]
    assert [file.sweep for file in evidence.files] == ["today"]
    assert "not pooled, being of another model or method: before" in caplog.text
