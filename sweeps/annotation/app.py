"""The routes behind the annotator's page."""

import shlex
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path
from typing import Any

from fastapi import FastAPI, HTTPException, Request
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel

from analysis.api.app import STATIC as SHARED_STATIC
from analysis.api.guards import Guards
from coref.annotation.events import Reply, StaleError
from coref.annotation.project import Project
from coref.annotation.timing import measure
from coref.document import Span, Text
from coref.errors import AnswerError, CorefsweepError
from coref.formats.raw import as_raw

STATIC = Path(__file__).with_name("static")
MAX_BODY_BYTES = 2**16


class Change(BaseModel):
    revision: int
    """That of the state which the page was showing."""
    texts: str | None = None
    """Likewise. A tab may outlive its server, and meet another project on the same port."""

    def revision_for(self, project: Project) -> int:
        if self.texts not in (None, project.manifest.texts):
            raise StaleError("this server now has another project")
        return self.revision


class Answer(Change):
    reply: Reply


def create_app(project: Project) -> FastAPI:
    app = FastAPI(openapi_url=None)
    app.add_middleware(Guards, max_body_bytes=MAX_BODY_BYTES)
    app.mount("/static", StaticFiles(directory=STATIC))
    app.mount("/shared", StaticFiles(directory=SHARED_STATIC))
    learning = _Learning(project)

    @app.exception_handler(CorefsweepError)
    def refuse(request: Request, error: CorefsweepError) -> JSONResponse:
        status = {StaleError: 409, AnswerError: 422}.get(type(error), 500)
        return JSONResponse({"detail": str(error)}, status)

    @app.get("/")
    def page() -> FileResponse:
        return FileResponse(STATIC / "index.html")

    @app.get("/api/state")
    def state() -> dict[str, Any]:
        found = _state(project)
        if found["phase"] == "learning":
            learning.ensure()
        return found

    @app.post("/api/answer")
    def answer(body: Answer) -> dict[str, Any]:
        project.answer([body.reply], body.revision_for(project))
        return state()

    @app.post("/api/undo")
    def undo(body: Change) -> dict[str, Any]:
        project.undo(body.revision_for(project))
        return state()

    @app.get("/api/documents/{number}")
    def document(number: int) -> dict[str, Any]:
        """`gaps` holds what comes before each word, and then what follows the last."""
        raw = as_raw(_text(project, number))
        edges = [0, *(edge for word in raw.characters for edge in word), len(raw.source)]
        gaps = [raw.source[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]
        mentions = project.assistant.mentions(project.progress(), number)
        return {"id": raw.id, "words": raw.words, "gaps": gaps, "mentions": mentions}

    @app.get("/api/documents/{number}/suggestions")
    def suggestions(number: int, start: int, end: int) -> list[Span]:
        if not 0 <= start <= end < len(_text(project, number).words):
            raise AnswerError("that is not a span of the document")
        return project.assistant.suggestions(project.progress(), number, (start, end))

    return app


def _text(project: Project, number: int) -> Text:
    if not 0 <= number < len(project.texts):
        raise HTTPException(404, "the project has no such document")
    return project.texts[number]


def _state(project: Project) -> dict[str, Any]:
    progress = project.progress()
    query, replies = next(progress.open_queries(), None), progress.replies
    timing = measure(replies, project.texts)
    return {
        "revision": progress.revision,
        "phase": "asking" if query else "finished" if progress.is_finished else "learning",
        "project": shlex.quote(str(project.folder)),
        "texts": project.manifest.texts,
        "settings": progress.settings.model_dump(include={"strategy", "k", "m", "spans"}),
        "query": query and asdict(query),
        "marked": [
            r.span
            for r in replies
            if query and r.document == query.document and r.label and r.answer != "not-mention"
        ],
        "labelled": len(progress.labels()),
        "can_undo": bool(replies),
        "cycle": len(progress.cycles),
        "left_in_batch": progress.left_in_batch,
        "changes": [
            cycle.batch.change for cycle in progress.cycles if cycle.batch.change is not None
        ],
        "timing": timing and asdict(timing),
    }


class _Learning:
    """Fine-tunes in the background, so that no request waits for it."""

    def __init__(self, project: Project) -> None:
        self._project, self._thread = project, ThreadPoolExecutor(1)
        self._job: Future[Any] | None = None
        self._lock = threading.Lock()

    def ensure(self) -> None:
        """Start, unless it is under way. A failure is raised once, and then it tries again."""
        with self._lock:
            if self._job and self._job.done():
                job, self._job = self._job, None
                job.result()
            self._job = self._job or self._thread.submit(self._project.advance)
