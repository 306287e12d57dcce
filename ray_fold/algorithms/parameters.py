"""An algorithm's parameters, stated once. `--set`, `ray-fold list` and a sweep's search space all read them."""

from typing import Any, ClassVar, Literal

from pydantic import BaseModel, ConfigDict, Field, model_validator


def parameter(
    default: Any,
    meaning: str,
    low: float | None = None,
    high: float | None = None,
    *,
    search: tuple[float, float] | bool = True,
    log: bool = False,
) -> Any:
    """A field with inclusive bounds. A sweep tries the range `search`: by default all of it, or none if False."""
    tried = (low, high) if search is True and low is not None and high is not None else search
    extra: dict[str, Any] = {"search": tried, "log": log}
    return Field(default, description=meaning, ge=low, le=high, json_schema_extra=extra)


class Parameters(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    paper: ClassVar[dict[str, Any]] = {}
    """The values that `preset = "paper"` puts in place of the defaults."""

    preset: Literal["strong", "paper"] = parameter(
        "strong", "our strongest form, or the plain published one", search=False
    )

    @model_validator(mode="before")
    @classmethod
    def _apply_preset(cls, given: dict[str, Any]) -> dict[str, Any]:
        return cls.paper | given if given.get("preset") == "paper" else given
