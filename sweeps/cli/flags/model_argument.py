"""What `--model` may be, besides a shipped model's name or a file."""

from pathlib import Path

from coref.models.cards import AUTO
from coref.models.store import NAMES
from coref.storage import home
from sweeps.cli.flags.project_argument import find_own_code, opened
from sweeps.outputs import write_output


def model_file(given: str | None, device: str = "auto") -> str | None:
    """For a project's folder or an MLflow address, a file with its model. Anything else as it is.

    The file is kept in the home's `models`, since a sweep or a project may need it again.
    """
    if given is None or given in (*NAMES, AUTO):
        return given
    if given.startswith("models:/"):
        from ray_jobs.tracking.models import model_at, plain_name

        saved, name = model_at(given), plain_name(given.removeprefix("models:/"))
    elif (folder := Path(given).expanduser()).is_dir():
        project = opened(folder, device)
        find_own_code(project, strategy=False)
        saved, name = project.adapted_model(), folder.resolve().name
    else:
        return given
    path = home() / "models" / saved.fingerprint / f"{name}.safetensors"
    write_output(path, saved.content)
    return str(path)


def model_files(given: list[str] | None) -> list[str] | None:
    """`model_file` of each value of a flag that takes several."""
    return given and [str(model_file(each)) for each in given]
