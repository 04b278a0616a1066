"""The routes behind the annotator's page."""

import threading
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import Depends, FastAPI, HTTPException, Request
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel, Field

from analysis.api.app import STATIC as SHARED_STATIC
from analysis.api.guards import Guards
from coref.active.annotators.guidance import guidance
from coref.annotation.backlog import Backlog
from coref.annotation.hints import suggestions
from coref.annotation.model_labelling import to_review
from coref.annotation.project import PAGE_SECONDS, Project, StaleError, annotator_name
from coref.annotation.storage import folder as files
from coref.annotation.tasks import Reply, Task, TaskKind, is_model
from coref.document import Span
from coref.errors import AnswerError, CorefsweepError
from sweeps.annotation import views
from sweeps.annotation.status import status

STATIC = Path(__file__).with_name("static")
MAX_BODY_BYTES = 2**20

View = dict[str, Any]


class Change(BaseModel):
    """What every request that may change the project says of its sender."""

    project: str
    """The `identity` of the page's project. A tab may outlive its server, and meet another."""
    annotator: str = ""
    id: Annotated[str, Field(min_length=1, max_length=64)] | None = None


class Next(Change):
    review: bool = False
    """Whether the sender wants model-labelled passages, while there are any."""


class Answer(Change):
    reply: Reply
    changes: int | None = None


class Step(Change):
    number: int | None = None


class Notes(Change):
    notes: str
    before: str = ""
    """The notes that the sender edited."""


def create_app(project: Project, token: str | None = None) -> FastAPI:
    """The page and its routes. With a `token`, every request to `/api` must bear it."""
    app = FastAPI(openapi_url=None)
    app.add_middleware(Guards, max_body_bytes=MAX_BODY_BYTES, token=token, protected=("/api",))
    app.mount("/static", StaticFiles(directory=STATIC))
    app.mount("/shared", StaticFiles(directory=SHARED_STATIC))
    learning = _Learning(project)

    def sender(body: Change) -> str:
        if body.project != project.identity:
            raise HTTPException(410, "this address now has another project")
        if is_model(name := annotator_name(body.annotator)):
            raise AnswerError("that is a model's name, and the page is for people")
        return name

    def answered_task(document: int, start: int, end: int, kind: TaskKind) -> Task:
        task = Task(document, start, end, kind)
        if task not in project.progress().counted or document >= len(project.texts):
            raise HTTPException(404, "that answer is no longer there")
        return task

    @app.exception_handler(CorefsweepError)
    def refuse(request: Request, error: CorefsweepError) -> JSONResponse:
        code = {StaleError: 409, AnswerError: 422}.get(type(error), 500)
        return JSONResponse({"detail": str(error)}, code)

    @app.get("/")
    def page() -> FileResponse:
        return FileResponse(STATIC / "index.html")

    @app.get("/api/project")
    def about() -> View:
        summary, rules = guidance(project.manifest.entities, project.manifest.singletons)
        return {
            "project": project.identity,
            "name": project.folder.resolve().name,
            "summary": summary,
            "rules": [rule._asdict() for rule in rules],
            "notes": files.read_notes(project.folder),
            "singletons": project.manifest.singletons,
        }

    @app.post("/api/next")
    def next_task(body: Next) -> View:
        """The annotator's task, which is theirs for as long as they keep asking for it."""
        name = sender(body)
        # A model's labels end the batch, and the next one says which held-out passages are due.
        order = to_review(project) if body.review and Backlog(project.progress()).batch else []
        tasks = order and project.take(name, 1, PAGE_SECONDS, order)
        tasks = tasks or project.take(name, 1, PAGE_SECONDS)
        backlog = Backlog(project.progress())
        phase = "learning" if not backlog.is_closed else "waiting" if backlog.claims else "finished"
        if not tasks and phase == "learning":
            learning.ensure(name)
        elif tasks and all(task.kind == "held-out" for task in backlog.open_tasks(name)):
            learning.begin_early()
        return {
            "phase": "asking" if tasks else phase,
            "asked": views.task_view(project, tasks[0]) if tasks else None,
            "left_in_batch": backlog.left_in_batch(name),
            "status": status(project),
            "undo": views.step_view(project, "undo", name),
            "redo": views.step_view(project, "redo", name),
        }

    @app.post("/api/answer")
    def answer(body: Answer) -> View:
        project.answer(body.reply, sender(body), body.id, body.changes)
        problems = views.problems_by_task(project).get(body.reply.task, [])
        return {"stored": views.in_words(project, body.reply), "problems": problems}

    @app.post("/api/steps/{way}")
    def step(way: Literal["undo", "redo"], body: Step) -> View:
        project.step(way, sender(body), body.id, body.number)
        return {}

    @app.post("/api/leave")
    def leave(body: Change) -> View:
        return {"released": project.release(sender(body))}

    @app.post("/api/notes")
    def notes(body: Notes) -> View:
        sender(body)
        files.edit_notes(project.folder, body.before, body.notes)
        return about()

    @app.get("/api/answers")
    def answers(annotator: str = "") -> list[View]:
        return views.answers_view(project, annotator_name(annotator))

    @app.get("/api/answers/{document}/{start}/{end}/{kind}")
    def to_change(task: Annotated[Task, Depends(answered_task)]) -> View:
        return views.task_view(project, task, to_change=True)

    @app.get("/api/documents/{number}")
    def document(number: int) -> View:
        if not 0 <= number < len(project.texts):
            raise HTTPException(404, "the project has no such document")
        return views.document_view(project.raw(number))

    @app.get("/api/suggestions/{document}/{asked_start}/{asked_end}")
    def adjusted(
        document: int, asked_start: int, asked_end: int, start: int, end: int
    ) -> list[Span]:
        task, progress = Task(document, asked_start, asked_end), project.progress()
        is_asked = task in progress.ledger.listed and document < len(project.texts)
        if not (is_asked and 0 <= start <= end < len(project.texts[document].words)):
            raise AnswerError("that is not a span of a document that was asked about")
        return suggestions(project.assistant, progress, task, (start, end))

    return app


class _Learning:
    """Fine-tunes in the background, so that no request waits for it."""

    def __init__(self, project: Project) -> None:
        self._project, self._thread = project, ThreadPoolExecutor(1)
        self._job: Future[Any] | None = None
        self._lock = threading.Lock()

    def ensure(self, annotator: str) -> None:
        """Advance the project, unless that is under way. A failure is raised once, then retried."""
        with self._lock:
            if self._job and self._job.done():
                job, self._job = self._job, None
                job.result()
            self._job = self._job or self._thread.submit(self._project.advance, annotator)

    def begin_early(self) -> None:
        """Fit the next model while the batch's held-out passages, which teach nothing, are done."""
        self._thread.submit(lambda: self._project.assistant.loop(self._project.progress()))
