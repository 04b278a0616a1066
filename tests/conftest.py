import os
import shutil
from functools import partial
from pathlib import Path

import pytest
from hypothesis import settings

from tests.shortcuts import (  # noqa: F401
    common_folder,
    empty_database,
    made_once,
    new_home,
    without_samples,
)

os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """`make test` has two processes, and each takes the next folder when it is free.

    The end-to-end tests are the longest folder, so they start first.
    """
    items.sort(key=lambda item: "end_to_end" not in item.path.parts)
    for item in items:
        folder = item.path.parent.relative_to(item.config.rootpath)
        item.add_marker(pytest.mark.xdist_group("-".join(folder.parts)))


@pytest.fixture(scope="session", autouse=True)
def corefsweep_home(tmp_path_factory, common_folder):  # noqa: F811
    """A home for each process, so that the user's is untouched. They share their cache."""
    home = tmp_path_factory.mktemp("home")
    (common_folder / "cache").mkdir(exist_ok=True)
    (home / "cache").symlink_to(common_folder / "cache")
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
def train_small(corefsweep_home, made_once):  # noqa: F811
    """Trains a model over MiniLM on the sample quiz questions, in seconds, and gives its file.

    The file does not say what it saw, so that sweeps may score it on the same questions.
    """
    from coref.corpora import load_corpus
    from coref.models.store import Origin, save_model
    from coref.settings import EncoderSettings, ModelSettings, TrainingSettings
    from coref.training.supervised import new_model, train_on_gold

    def train(architecture, path):
        encoder = EncoderSettings(name="sentence-transformers/all-MiniLM-L6-v2")
        settings = ModelSettings(architecture=architecture, encoder=encoder, link_encoder=False)
        documents = load_corpus("sample-quiz").split(0).pool
        model = new_model(settings, documents, seed=0, device="cpu")
        model = train_on_gold(model, documents, TrainingSettings(epochs=12), seed=0)
        save_model(model, path, Origin(trained_on="private"))

    return lambda name: made_once(f"{name}.safetensors", partial(train, name))


@pytest.fixture(scope="session")
def small_model(train_small):
    return train_small("icoref")


@pytest.fixture(scope="session")
def released_model():
    """A model file of format 1. Its design has no link encoder."""
    return Path(__file__).with_name("released") / "format-1.safetensors"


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
