"""What there is to choose from, as plain records."""

from typing import Any, get_args

from pydantic.fields import FieldInfo

from ray_fold.algorithms import ALGORITHMS, built_in
from ray_fold.islands.mix import DEFAULT_ISLANDS, default_mix, format_mix, name_of, suits
from ray_fold.models import catalogue
from ray_fold.models.problem import MODELS, Chain, family_of


def models() -> list[dict[str, Any]]:
    return [
        {
            "name": name,
            "description": description,
            "islands": format_mix([*map(name_of, default_mix(Chain("", name, ""), None, DEFAULT_ISLANDS))]),
        }
        for name, description in MODELS.items()
    ]


def algorithms() -> list[dict[str, Any]]:
    return [_algorithm(name) for name in ALGORITHMS]


def benchmarks() -> list[dict[str, Any]]:
    return [each._asdict() for each in catalogue.benchmarks()]


def _algorithm(name: str) -> dict[str, Any]:
    algorithm = built_in(name)
    paper = algorithm.Parameters.paper
    return {
        "name": name,
        "summary": (algorithm.__doc__ or "").splitlines()[0],
        "models": [model for model in MODELS if suits(algorithm, model, family_of(model))],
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
    return " to ".join(bounds) or ", ".join(get_args(field.annotation)) or "true, false"
