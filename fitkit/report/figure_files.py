"""A report's figures as files, and as its page embeds them."""

import base64
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from joblib import cpu_count

from fitkit.garbage import uncollected
from fitkit.runs import pools
from fitkit.runs.folder import Drawing
from fitkit.saving import csv_bytes
from fitkit.style import FILE_KINDS, Figure, Layout, Plots, Subject, drawn, rendered

FEW_FIGURES = 4  # are drawn sooner than other processes could load their libraries


class Image(NamedTuple):
    svg: str  # in Base64
    layout: Layout
    files: dict[str, bytes]  # by name: those that a browser cannot make from the SVG


class DrawnFigure(NamedTuple):
    """A figure with nothing to show has no files and no layout."""

    files: dict[str, bytes]
    layout: Layout | None


def figure_files(name: str) -> dict[str, str]:
    """Each kind's path within a run folder. The CSV file has the numbers that the figure shows."""
    return {kind: f"figures/{name}.{kind}" for kind in ("pdf", "png", "svg", "csv")}


def _processes_for(plots: Plots[Subject], jobs: int | None) -> int:
    return min(jobs or cpu_count(), len(plots)) if len(plots) > FEW_FIGURES else 1


def prepare_to_draw(plots: Plots[Subject], jobs: int | None) -> None:
    if (processes := _processes_for(plots, jobs)) > 1:
        pools.preload(processes, __name__)


def draw_figures(plots: Plots[Subject], record: Subject, jobs: int | None) -> dict[str, DrawnFigure]:
    processes, kinds = _processes_for(plots, jobs), ("svg", *FILE_KINDS)
    if processes == 1:
        return {name: _draw(name, plot, record, kinds) for name, plot in plots.items()}
    with pools.local(processes) as pool:
        futures = {name: pool.submit(_draw, name, plot, record, kinds) for name, plot in plots.items()}
        return {name: future.result() for name, future in futures.items()}


@uncollected()
def _draw(
    name: str, plot: Callable[[Subject], Figure | None], record: Subject, kinds: tuple[str, ...]
) -> DrawnFigure:
    figure, paths = drawn(plot, record), figure_files(name)
    if not figure:
        return DrawnFigure({}, None)
    files = {paths[kind]: rendered(figure, kind) for kind in kinds}
    if figure.numbers is not None:
        files[paths["csv"]] = csv_bytes(figure.numbers)
    width, height = 72 * figure.get_size_inches()
    return DrawnFigure(files, figure.pieces or Layout(width, height, []))


def images_of(drawings: Mapping[str, Drawing], files: Mapping[str, bytes]) -> dict[str, Image]:
    """Those of the figures that have something to show."""
    images = {}
    for name, drawing in drawings.items():
        paths = {path.rpartition(".")[2]: path for path in drawing.files}
        if paths:
            svg = base64.b64encode(files[paths["svg"]]).decode()
            own = {Path(paths[kind]).name: files[paths[kind]] for kind in ("pdf", "csv") if kind in paths}
            images[name] = Image(svg, Layout(*drawing.layout), own)
    return images
