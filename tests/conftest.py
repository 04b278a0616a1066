import os
import shutil
from functools import cache
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """`make test` has two processes. Each builds its own fixtures, so each takes a whole group."""
    for item in items:
        group = "end-to-end" if "end_to_end" in item.path.parts else "others"
        item.add_marker(pytest.mark.xdist_group(group))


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


@pytest.fixture(scope="session")
def train_small(corefsweep_home, tmp_path_factory):
    """Trains a model over MiniLM on the sample quiz questions, in seconds, and gives its file.

    The file does not say what it saw, so that sweeps may score it on the same questions.
    """
    from coref.corpora import load_corpus
    from coref.models.store import Origin, save_model
    from coref.settings import EncoderSettings, ModelSettings, TrainingSettings
    from coref.training.supervised import new_model, train_on_gold

    @cache
    def train(architecture):
        encoder = EncoderSettings(name="sentence-transformers/all-MiniLM-L6-v2")
        settings = ModelSettings(architecture=architecture, encoder=encoder)
        documents = load_corpus("sample-quiz").split(0).pool
        model = new_model(settings, documents, seed=0, device="cpu")
        model = train_on_gold(model, documents, TrainingSettings(epochs=12), seed=0)
        path = tmp_path_factory.mktemp("model") / f"{architecture}.safetensors"
        save_model(model, path, Origin(trained_on="private"))
        return path

    return train


@pytest.fixture(scope="session")
def small_model(train_small):
    return train_small("icoref")


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium") or shutil.which("google-chrome")
    if not program:
        pytest.skip("install Chromium to test the pages")
    # No name resolves, so the browser reaches nothing but the test's own server.
    flags = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=flags)


@pytest.fixture
def open_page(browser):
    """Opens tabs. A script's error, or a request to any other host, fails the test."""
    context, faults = browser.new_context(viewport={"width": 1280, "height": 860}), []
    context.set_default_timeout(120_000)
    context.on("weberror", lambda error: faults.append(error.error))

    def open_(url):
        def check(request):
            if not request.url.startswith((url, "data:")):
                faults.append(request.url)

        page = context.new_page()
        page.on("request", check)
        page.goto(url)
        return page

    yield open_
    context.close()
    assert not faults
