import os
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def corefsweep_home(tmp_path_factory):
    """One home for the whole run, so that features are cached once and the user's is untouched."""
    home = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("COREFSWEEP_HOME", str(home))
        patch.delenv("MLFLOW_TRACKING_URI", raising=False)
        patch.delenv("RAY_ADDRESS", raising=False)
        yield home


@pytest.fixture(scope="session")
def mirror():
    folder = os.environ.get("COREFSWEEP_MIRROR")
    if not folder:
        pytest.skip("set COREFSWEEP_MIRROR to a folder that holds the corpora")
    return Path(folder).absolute()
