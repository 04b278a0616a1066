"""The recommender's web application: its page, and the routes that give advice."""

import asyncio
import logging
import traceback
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any, Self

from fastapi import APIRouter, FastAPI, HTTPException, Query, Request, Security
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline
from pydantic import Field, ValidationError, model_validator

from analysis.api.domains import domain_routes
from analysis.api.guards import Guards, overloaded
from analysis.api.uploads import Passage, ReadFile, Role, read_upload
from analysis.errors import RequestError
from analysis.recommender.adviser import Adviser
from analysis.recommender.messages import Advice, AdviceRequest
from coref.errors import CorefsweepError, CorpusError, ModelError
from coref.threads import use_one_thread

logger = logging.getLogger(__name__)

MAX_BODY_BYTES = 2 * 2**20
MOST_TEXTS = 20_000
MOST_PROFILES = 2
"""Texts that are being profiled or wait for it. More could not be answered in time."""
_PROBLEMS_SHOWN = 10

STATIC = Path(__file__).with_name("static")

FileName = Annotated[str, Query(max_length=255, pattern=r"^[^\x00]*$")]


class RecommendRequest(AdviceRequest):
    """The body of `POST /v1/recommend`."""

    texts: (
        Annotated[list[str], Field(min_length=1, max_length=MOST_TEXTS, fail_fast=True)] | None
    ) = None
    """Unlabelled documents from your domain. They are neither stored nor logged."""
    domain: Annotated[str, Field(max_length=500)] | None = None
    """In place of `texts`: a name from `/v1/domains`."""
    probe: Annotated[list[Passage], Field(max_length=MOST_TEXTS, fail_fast=True)] = Field([])
    """About 20 minutes of labelled passages of your texts."""

    @model_validator(mode="after")
    def _one_subject(self) -> Self:
        if (self.texts is None) == (self.domain is None):
            raise ValueError("give `texts` or `domain`, and not both")
        if self.probe and self.domain:
            raise ValueError("a swept domain needs no `probe`")
        return self


def create_app(adviser: Adviser, token: str | None = None) -> FastAPI:
    """The application. With a `token`, the routes under `/v1` need it."""
    profiler = _Profiler(adviser)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        profiler.warm_up()
        yield

    app = FastAPIOffline(
        title="corefsweep",
        summary="How best to spend coreference labels in a new domain.",
        version=version("corefsweep"),
        redoc_url=None,
        swagger_ui_parameters={"validatorUrl": None},
        lifespan=lifespan,
    )
    app.add_middleware(Guards, max_body_bytes=MAX_BODY_BYTES, token=token, protected=["/v1"])
    app.mount("/static", StaticFiles(directory=STATIC))
    # The guards check the token. This only gives the docs page a place to enter it.
    secured = [Security(HTTPBearer(auto_error=False))] if token else []
    app.include_router(_routes(adviser, profiler), prefix="/v1", dependencies=secured)

    @app.get("/", include_in_schema=False)
    async def home() -> FileResponse:
        return FileResponse(STATIC / "index.html")

    @app.get("/health")
    async def health() -> dict[str, Any]:
        """`warm` says whether the encoder has been loaded."""
        return {"status": "ok", "warm": profiler.is_warm}

    return app


def _routes(adviser: Adviser, profiler: "_Profiler") -> APIRouter:
    router = APIRouter()
    example = {"domain": next(iter(adviser.domains)), "hours": 4}
    content = {"application/json": {"schema": _schema(), "example": example}}
    refusals: dict[int | str, dict[str, Any]] = {
        413: {"description": f"The body is over {MAX_BODY_BYTES:,} bytes"},
        422: {"description": "A field is invalid"},
        503: {"description": "Busy; see Retry-After"},
    }

    @router.post(
        "/recommend",
        openapi_extra={"requestBody": {"required": True, "content": content}},
        responses=refusals,
    )
    async def recommend(request: Request) -> Advice:
        """A plan for your texts or for a swept domain, and the F1 to expect of it."""
        asked = await run_in_threadpool(_parsed, await request.body())
        try:
            if asked.texts:
                return await profiler.advise(asked.texts, asked, asked.probe)
            return await run_in_threadpool(adviser.about_domain, str(asked.domain), asked)
        except CorpusError as error:
            raise _invalid((("texts",), str(error))) from None
        except RequestError as error:
            raise _invalid(((error.field,), error.problem)) from None
        except ModelError as error:
            logger.warning("%s", error)
            raise HTTPException(503, "the encoder cannot be loaded; see the server's log") from None

    @router.post("/files", responses=refusals)
    async def files(
        request: Request, name: FileName = "", role: Role = "text", text_column: FileName = ""
    ) -> ReadFile:
        """Reads the body as a file, into `texts` or a `probe`. It is neither stored nor logged."""
        try:
            content = await request.body()
            return await run_in_threadpool(read_upload, name, content, role, text_column)
        except CorpusError as error:
            raise _invalid(((), str(error))) from None

    router.include_router(domain_routes(adviser))
    return router


def _parsed(body: bytes) -> RecommendRequest:
    """The body as JSON, whatever its content type. A refusal never echoes it."""
    try:
        return RecommendRequest.model_validate_json(body, strict=True)
    except ValidationError as error:
        problems = error.errors(include_input=False)[:_PROBLEMS_SHOWN]
        raise _invalid(
            *((p["loc"], p["msg"].removeprefix("Value error, ")) for p in problems)
        ) from None


def _invalid(*problems: tuple[tuple[int | str, ...], str]) -> HTTPException:
    """A 422 in FastAPI's own shape, from each problem's field and message."""
    return HTTPException(422, [{"loc": ["body", *field], "msg": text} for field, text in problems])


def _schema() -> dict[str, Any]:
    """The body's schema, without the parts that the answers' schemas have under `components`."""
    schema = RecommendRequest.model_json_schema(ref_template="#/components/schemas/{model}")
    return {key: value for key, value in schema.items() if key != "$defs"}


class _Profiler:
    """Runs the encoder on one thread of its own, behind a short queue."""

    def __init__(self, adviser: Adviser) -> None:
        self._adviser, self._thread = adviser, ThreadPoolExecutor(1, initializer=use_one_thread)
        self._waiting = 0
        self.is_warm = False

    def warm_up(self) -> None:
        def load() -> None:
            try:
                self._answer(["She said that she would come."], AdviceRequest(), [])
            except CorefsweepError as error:
                logger.warning("only swept domains can be answered for now: %s", error)

        self._thread.submit(load)

    async def advise(
        self, texts: list[str], request: AdviceRequest, probe: list[Passage]
    ) -> Advice:
        if self._waiting >= MOST_PROFILES:
            raise overloaded()
        self._waiting += 1
        try:
            return await asyncio.wrap_future(
                self._thread.submit(self._answer, texts, request, probe)
            )
        except CorefsweepError:
            raise
        except Exception as error:  # Its message could quote the text, so only its place is logged.
            place = "".join(traceback.format_tb(error.__traceback__))
            logger.error("%s while profiling:\n%s", type(error).__name__, place)
            raise HTTPException(500, "the texts could not be profiled") from None
        finally:
            self._waiting -= 1

    def _answer(self, texts: list[str], request: AdviceRequest, probe: list[Passage]) -> Advice:
        advice = self._adviser.about_texts(texts, request, [each.document() for each in probe])
        self.is_warm = True
        return advice
