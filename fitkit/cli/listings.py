"""What fitkit ships with."""

from typing import Any


def models(only: str | None = None) -> list[dict[str, Any]]:
    from fitkit.errors import InputError, unknown
    from fitkit.models.registry import DEFAULT, MODELS
    from fitkit.testing import DESIGN

    def described(name: str) -> dict[str, Any]:
        model = MODELS[name]
        parameters = model.parameters(DESIGN, {key: choices[0] for key, choices in model.settings.items()})
        keys = "name", "low", "high", "log", "default", "fixed", "meaning"
        return {
            "name": name,
            "summary": model.summary,
            "citation": model.citation,
            "compared_by_default": name in DEFAULT,
            "settings": dict(model.settings),
            "parameters": [{key: getattr(parameter, key) for key in keys} for parameter in parameters],
        }

    if only and only.lower() not in MODELS:
        raise InputError(unknown("model", only, MODELS))
    return [described(name) for name in ([only.lower()] if only else MODELS)]


def datasets() -> list[dict[str, Any]]:
    from fitkit.data.catalogue import DESIGNS, FIGURES, TRIALS
    from fitkit.data.study_file import read_study

    kinds = {"figures": FIGURES, "trials": TRIALS, "design": DESIGNS}
    studies = [
        (name, kind, read_study(path)) for kind, paths in kinds.items() for name, path in paths.items()
    ]
    return [
        {"name": name, "kind": kind, "title": x.title, "credit": x.credit}
        | {"effect": x.effect and x.effect.name, "stand_in": x.design and x.design.stand_in}
        for name, kind, x in studies
    ]
