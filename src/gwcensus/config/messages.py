"""pydantic's validation errors, as sentences that name the key and the remedy."""

from collections.abc import Iterator
from typing import Any, get_args

from pydantic import BaseModel, ValidationError

from gwcensus.errors import suggest


def blocks(annotation: Any) -> Iterator[type[BaseModel]]:
    """The settings classes that an annotation mentions."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from blocks(argument)


def _keys_beside(location: tuple[Any, ...], block: type[BaseModel]) -> list[str]:
    """The settings of the block in which an unknown key was found."""
    for step in location[:-1]:
        if field := block.model_fields.get(step):
            block = next(blocks(field.annotation), block)
    return list(block.model_fields)


def explain(error: ValidationError, root: type[BaseModel], file: str) -> Iterator[str]:
    """Yield one sentence for each fault that validating `file` against `root` has found."""
    for fault in error.errors():
        location, value = fault["loc"], fault["input"]
        # Steps in brackets are pydantic's own labels for the arms of a union.
        key = ".".join(str(step) for step in location if not str(step).startswith(("<", "[")))
        match fault["type"]:
            case "extra_forbidden":
                known = _keys_beside(location, root)
                text = f"{key} is not a setting. {suggest(str(location[-1]), known)}"
            case "missing":
                text = f"{key} is missing; add it."
            case "value_error":
                text = f"{key}: {fault['ctx']['error']}"
            case "string_pattern_mismatch" if location[-1] == "[key]":
                text = f"{key}: a name may hold up to 64 letters, digits, _ and -."
            case "string_pattern_mismatch":
                text = f"{key} is {value!r}; write it like `mpp_1 < mpp_2`."
            case "float_parsing" | "int_parsing":
                wanted = "a whole number" if fault["type"] == "int_parsing" else "a number"
                text = f"{key} is {value!r}; it should be {wanted}."
            case "string_type" | "path_type" if isinstance(value, int | float):
                text = f"{key} is {value!r}; it should be a name, so put it in quotes."
            case "model_type" | "dict_type":
                text = f"{key} is {'empty' if value is None else repr(value)}; it should hold keys."
            case _:
                wish = fault["msg"].replace("Input should", "it should")
                text = f"{key} is {'empty' if value is None else repr(value)}; {wish}"
        yield f"{file}: {text}" + ("" if text.endswith((".", "?")) else ".")
