"""pydantic's verdicts as one message that names the key."""

from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from ray_fold.errors import InputError, unknown

Schema = TypeVar("Schema", bound=BaseModel)


def validated(schema: type[Schema], values: Mapping[str, Any], prefix: str = "") -> Schema:
    try:
        return schema.model_validate(dict(values))
    except ValidationError as failure:
        error = failure.errors()[0]
        # Where a field may have several types, pydantic adds the one that it tried to the location.
        key = prefix + ".".join(str(part) for part in error["loc"][: 1 if len(failure.errors()) > 1 else None])
        if error["type"] == "extra_forbidden" and len(error["loc"]) == 1:
            raise unknown("option", key, (prefix + name for name in schema.model_fields)) from None
        message = error["msg"].removeprefix("Value error, ").rstrip(".")
        if error["type"] == "missing":
            raise InputError(f"{key} is missing.") from None
        raise InputError(f"{key} cannot be {error['input']!r}: {message}." if error["loc"] else f"{message}.") from None
