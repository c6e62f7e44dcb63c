"""The sources that have names."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
# A wheel holds the human data inside the package; a clone holds them beside it.
_HUMAN_DATA = next(
    folder for folder in (_PACKAGE / "human_data", _PACKAGE.parent / "human_data") if folder.is_dir()
)


def _studies(folder: Path) -> dict[str, Path]:
    return {path.parent.name: path for path in sorted(folder.glob("*/study.toml"))}


FIGURES = _studies(_HUMAN_DATA)
TRIALS = {f"{name}-trials": FIGURES[name] for name in ("nosofsky1994", "rehder2005")}
DESIGNS = _studies(_PACKAGE / "data" / "design" / "bundled")
