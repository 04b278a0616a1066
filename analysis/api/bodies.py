"""Request bodies, read as JSON whatever their content type, and refused without being echoed."""

from typing import TypeVar

from pydantic import BaseModel, ValidationError
from starlette.exceptions import HTTPException

ModelT = TypeVar("ModelT", bound=BaseModel)

_PROBLEMS_SHOWN = 10


def parse(kind: type[ModelT], body: bytes) -> ModelT:
    try:
        return kind.model_validate_json(body, strict=True)
    except ValidationError as error:
        problems = error.errors(include_url=False, include_context=False, include_input=False)
        raise invalid(
            *(
                (p["loc"], p["msg"].removeprefix("Value error, "))
                for p in problems[:_PROBLEMS_SHOWN]
            )
        ) from None


def invalid(*problems: tuple[tuple[int | str, ...], str]) -> HTTPException:
    """A 422 in FastAPI's own shape, from each problem's field and message."""
    detail = [{"loc": ["body", *field], "msg": message} for field, message in problems]
    return HTTPException(422, detail)  # type: ignore[arg-type]
