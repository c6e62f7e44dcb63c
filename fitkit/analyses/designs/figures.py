"""The figure of a search for designs."""

import pandas as pd

from fitkit.analyses.designs.record import SuggestionRecord
from fitkit.measures.parts import PARTS
from fitkit.report.names import names_of
from fitkit.report.panels import panels
from fitkit.style import Figure, Plots, line, mark, short

MOST_SERIES = 3  # for each design
ACROSS = {"individuals": "Percentile", "transfer": "Stimulus", "patterns": "Pattern", "coupling": ""}


def predictions(record: SuggestionRecord) -> Figure:
    """Each design's learning curves, and the measures on which its rivals fall furthest short."""
    names, titles, tables = names_of(record.about), dict[str, list[str]](), []
    for number, design in enumerate(record.designs, 1):
        telling = [(x.gap.part, x.gap.series) for x in design.contested if x.gap]
        for part, series in list(dict.fromkeys([("error", "error"), *telling]))[:MOST_SERIES]:
            detail = f": {series.partition('_')[2]}" if part in ("viewing", "transfer") else ""
            title = series if part == "individuals" else PARTS[part].title.capitalize() + detail
            titles.setdefault(f"Design {number}", []).append(title)
            every = pd.DataFrame(design.predictions).assign(design=number)
            tables.append(every[(every["part"] == part) & (every["series"] == series)])
    key = [(name.title, line(i) | mark(i)) for i, name in enumerate(names.values())]
    figure, grid = panels(titles, MOST_SERIES, 1.15, key=key, share=False, bottom=0.6)
    for table, axes in zip(tables, grid, strict=True):
        part, places = table["part"].iloc[0], list(table["at"].unique())
        for i, model in enumerate(names):
            values = table[table["model"] == model].set_index("at")["value"].reindex(places).to_numpy()
            style = line(i) | (mark(i) if part in ACROSS else {})
            style |= {"linestyle": "none"} if part in ("transfer", "patterns") else {}
            axes.plot(range(1, len(places) + 1), values, **style, clip_on=False)
        axes.set_ylim(min(table["value"].min(), 0), None if part == "error" else 1)
        if part in ACROSS:
            step, is_spread = len(places) // 17 + 1, part == "individuals"
            labels = [x[1:] if is_spread else "" if part == "coupling" else short(x, 8, 1) for x in places]
            ticks = range(1, len(places) + 1, step)
            axes.set_xticks(ticks, labels[::step], rotation=0 if is_spread else 90, size=7)
        else:
            axes.locator_params("x", integer=True)
        if part not in ("transfer", "patterns"):
            axes.set_xlabel(ACROSS.get(part, "Block"))
    figure.numbers = pd.concat(tables, ignore_index=True)
    return figure


FIGURES: Plots[SuggestionRecord] = {"predictions": predictions}
