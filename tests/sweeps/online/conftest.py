import pytest

from coref.models.store import Origin, read_model, save_model
from coref.settings import TrainingSettings


@pytest.fixture(scope="session")
def retrainable(small_model, tmp_path_factory):
    """The small model, in a file that says how to train it again."""
    path = tmp_path_factory.mktemp("model") / "retrainable.safetensors"
    origin = Origin(trained_on="sample-quiz", training=TrainingSettings(epochs=4))
    save_model(read_model(small_model).load(), path, origin)
    return str(path)
