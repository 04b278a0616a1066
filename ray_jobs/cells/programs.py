"""A file, a function or an endpoint in an actor: as a trial's annotator, or as a baseline."""

from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass

from coref.active.annotators.names import Program
from coref.active.annotators.programs import Predictions, predictions_of
from coref.active.evaluator import Evaluator
from coref.corpora import Split
from coref.document import Document
from ray_jobs.cells.inputs import Shared
from ray_jobs.cells.protocol import Description, Note, Step
from ray_jobs.cells.user_code import UserCode
from ray_jobs.cells.workspace import Workspace

BASELINE = "baseline"


@dataclass(frozen=True)
class SentProgram:
    """All that an actor needs to get a program's clusters for one part of a split."""

    program: Program
    version: str
    """A hash of what decides the answers: the file, the code or the endpoint's settings."""
    guidelines: str
    code: UserCode | None = None
    known: Shared[Predictions] | None = None
    """A file's predictions, which the driver has read."""

    @property
    def needs(self) -> tuple[Shared[object], ...]:
        return (self.known,) if self.known else ()

    @property
    def conditions(self) -> dict[str, str]:
        """What all the cells that use this program must agree on."""
        return {f"the answers of {self.program.name}": self.version}

    def predictions(
        self, workspace: Workspace, documents: Sequence[Document]
    ) -> Generator[Note, None, Predictions]:
        """The program's clusters for the documents. It never sees their own."""
        if self.known:
            return workspace.fetch(self.known)
        yield Note(f"asking {self.program.name}")
        if self.code:
            self.code.install()
        texts = [document.text for document in documents]
        found = predictions_of(self.program, texts, self.guidelines, self.version)
        yield Note("")
        return found

    def metrics(self, predictions: Predictions) -> dict[str, float]:
        """For an endpoint, the number of passages whose replies could not be used."""
        is_endpoint = self.program.kind == "endpoint"
        return {"unusable_replies": len(predictions.unanswered)} if is_endpoint else {}


@dataclass(frozen=True)
class BaselineCell:
    """Scores another system on a split's evaluation documents, as one step."""

    description: Description
    system: SentProgram
    split: Shared[Split]
    private: bool
    trains_encoder: bool = False

    @property
    def needs(self) -> tuple[Shared[object], ...]:
        return (self.split, *self.system.needs)

    def steps(
        self, workspace: Workspace, history: Sequence[Step], parent: Sequence[Step]
    ) -> Iterator[Step | Note]:
        if history:
            return
        split = workspace.fetch(self.split)
        if self.private:
            workspace.protect(document.text for document in split.evaluation)
        predictions = yield from self.system.predictions(workspace, split.evaluation)
        evaluation = Evaluator(split.evaluation, split.singletons).score(predictions.clusters)
        metrics = {f"{BASELINE}_{name}": score for name, score in evaluation.scores.items()}
        metrics |= self.system.metrics(predictions)
        yield Step(metrics=metrics, checkpoint=evaluation.model_dump(mode="json"))
