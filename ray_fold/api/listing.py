"""What there is to choose from, as plain records."""

from collections.abc import Sequence
from typing import Any, get_args

from pydantic.fields import FieldInfo

from ray_fold.algorithms import ALGORITHMS
from ray_fold.errors import unknown
from ray_fold.islands.mix import DEFAULT_ISLANDS, Choice, choose, class_of, default_mix, format_mix, name_of, suits
from ray_fold.models import catalogue
from ray_fold.models.problem import Chain
from ray_fold.models.registry import MODELS, model_name


def models(names: Sequence[str] = ()) -> list[dict[str, Any]]:
    return [
        {
            "name": name,
            "description": MODELS[name].description,
            "islands": format_mix([*map(name_of, default_mix(Chain("", name, ""), None, DEFAULT_ISLANDS))]),
        }
        for name in map(model_name, names or MODELS)
    ]


def algorithms(names: Sequence[str] = ()) -> list[dict[str, Any]]:
    """All of ours, or those named, among which may be a user's own."""
    return [_algorithm(choose(name)) for name in names or ALGORITHMS]


def benchmarks(names: Sequence[str] = ()) -> list[dict[str, Any]]:
    known = dict.fromkeys(each.name for each in catalogue.benchmarks())
    if stray := next((name for name in names if name.lower() not in known), None):
        raise unknown("benchmark", stray, known)
    wanted = {name.lower() for name in names} or known
    return [each._asdict() for each in catalogue.benchmarks() if each.name in wanted]


def _algorithm(choice: Choice) -> dict[str, Any]:
    algorithm = class_of(choice)
    paper = algorithm.Parameters.paper
    return {
        "name": name_of(choice),
        "summary": (algorithm.__doc__ or "").strip().partition("\n")[0],
        "models": [model for model in MODELS if suits(algorithm, model, MODELS[model].family)],
        "parameters": [
            {
                "name": key,
                "default": field.default,
                "paper": paper.get(key),
                "allowed": _allowed(field),
                "meaning": field.description,
            }
            for key, field in algorithm.Parameters.model_fields.items()
        ],
    }


def _allowed(field: FieldInfo) -> str:
    bounds = [f"{getattr(limit, side):g}" for side in ("ge", "le") for limit in field.metadata if hasattr(limit, side)]
    choices = (True, False) if field.annotation is bool else get_args(field.annotation)
    return " to ".join(bounds) or ", ".join(str(each).lower() for each in choices if not isinstance(each, type))
