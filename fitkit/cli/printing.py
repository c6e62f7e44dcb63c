"""Results as plain text."""

import json
import shutil
import textwrap
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fitkit.errors import counted, listed, shell_words

if TYPE_CHECKING:
    from fitkit.concepts.curves import ConceptCurves
    from fitkit.data.drafting.draft import Draft
    from fitkit.results.comparison import Comparison
    from fitkit.results.fit import Fit
    from fitkit.results.recovery import Recovery
    from fitkit.results.subjects import SubjectFits
    from fitkit.results.summary import Summary

KINDS = {
    "figures": "Group-level figures, bundled",
    "trials": "The same studies trial by trial, downloaded on first use",
    "design": "Designs without data, for `fitkit simulate` and `fitkit recover`",
}


def as_json(value: Any) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))


def _say(text: str, indent: str = "") -> None:
    width = min(shutil.get_terminal_size((110, 0)).columns, 110)
    print(
        textwrap.fill(text, width, subsequent_indent=indent, break_on_hyphens=False, break_long_words=False)
    )


def _table(rows: Iterable[Sequence[object]], align: str, indent: str = "") -> None:
    """`align` has < or > for each column; its last one serves for the rest."""
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        padded = (f"{cell:{align[min(i, len(align) - 1)]}{widths[i]}}" for i, cell in enumerate(row))
        print((indent + "  ".join(padded)).rstrip())


def _number(value: float | None, digits: int = 3) -> str:
    return "-" if value is None or value != value else f"{value:.{digits}f}"


def result(found: "Comparison | SubjectFits | Recovery | Fit", folder: Path, in_json: bool) -> None:
    kinds: dict[str, tuple[Callable[..., None], str]] = {
        "Comparison": (comparison, "report.html"),
        "SubjectFits": (subjects, "subjects.html"),
        "Recovery": (recovery, "recovery.html"),
        "Fit": (fit, ""),
    }
    as_text, page = kinds[type(found).__name__]
    if in_json:
        as_json(found.to_dict() | ({"report": str(folder / page)} if page else {}))
    else:
        as_text(found, folder)


def comparison(result: "Comparison", folder: Path) -> None:
    from fitkit.comparison.finding import decimals
    from fitkit.results.comparison import refit_tables

    tables, floor, best = refit_tables(result), result.noise_floor, result.fits[0]
    ranking, fitted, digits = result.table, best.to_dict()["weights"], decimals(best.sse)

    def numbers(column: str) -> list[str]:
        return [_number(x, digits) for x in ranking[column]]

    ends = [
        f"{low} to {high}" * (low != "-") for low, high in zip(numbers("low"), numbers("high"), strict=True)
    ]
    adequate = [{True: "yes", False: "no"}.get(x, "") for x in ranking["adequate"]]
    columns: dict[str, Iterable[object]] = {
        "model": ranking["model"],
        "": ranking["verdict"],
        "SSE": numbers("sse"),
    }
    columns |= {
        "price": numbers("penalty"),
        "expected": numbers("expected_sse"),
        "behind by (90%)": ends,
        "adequate": adequate,
    }
    _say(result.finding)
    print()
    _table(
        zip(*([name, *cells] for name, cells in columns.items() if set(cells) - {"", "-"}), strict=True),
        "<<>",
    )

    print()
    rows = [
        ["SSE by part", *(x if x in fitted else f"({x})" for x in best.parts), "all", "+/-", "R2", "free"]
    ]
    sums = [numbers(x) for x in (*(f"{part}_sse" for part in best.parts), "sse", "sse_se")]
    rows += map(
        list,
        zip(ranking["model"], *sums, map(_number, ranking["r2"]), ranking["free_parameters"], strict=True),
    )
    if floor:
        rows.append(["noise floor", *(_number(floor[x], digits) for x in (*best.parts, "total")), "", "", ""])
    _table(rows, "<>")
    if len(fitted) < len(best.parts):
        print("Parts in brackets were not fitted.")
    for name in ("held_out", "parameter_intervals"):
        if len(table := tables.get(name, ())):
            _frame(table)
    print(f"\nReport: {folder / 'report.html'}")


def _frame(table: Any, form: str = ".3g") -> None:
    rows = ([_cell(x, form) for x in row] for row in table.itertuples(index=False))
    print()
    _table([list(table), *rows], "".join(">" if x.kind in "iuf" else "<" for x in table.dtypes))


def _cell(value: object, form: str) -> object:
    return ("-" if value != value else format(value, form)) if isinstance(value, float) else value


def subjects(result: "SubjectFits", folder: Path) -> None:
    _say(result.finding)
    if len(selection := result.selection) > 1:
        brief = selection.drop(columns=["aic", "exceedance", "protected_exceedance_aic"], errors="ignore")
        _frame(brief.round(3), ".6g")
    if len(result.population):
        _frame(result.population.iloc[:, :5])
    print(f"\nTable: {folder / 'subjects.csv'}\nReport: {folder / 'subjects.html'}")


def recovery(result: "Recovery", folder: Path) -> None:
    _say(result.finding)
    if len(result.confusion.columns) > 1:
        _frame(result.confusion.reset_index())
    if len(result.parameters):
        _frame(result.parameters.round({"correlation": 2, "bias": 2, "error": 2}))
    print(f"\nReport: {folder / 'recovery.html'}")


def _interval(row: Any) -> str:
    if not row.free:
        return "fixed"
    return (
        f"90%: {row.interval_low:.3g} to {row.interval_high:.3g}"
        if row.interval_low == row.interval_low
        else "not determined"
    )


def fit(result: "Fit", folder: Path) -> None:
    facts = result.to_dict()
    parts = (
        f"{x} {sse:.4g}{'' if x in facts['weights'] else ' (not fitted)'}" for x, sse in result.parts.items()
    )
    print(f"{result.model}: SSE {result.sse:.4g} +/- {result.sse_se:.2g}; {', '.join(parts)}")
    if len(facts["starts"]) > 1:
        agreement = (
            f"{facts['starts_agreeing']} of {len(facts['starts'])} final starts within noise of the best"
        )
        print(f"{counted(result.evaluations, 'evaluation')}; {agreement}")
    print()
    rows = result.parameters.itertuples()
    _table(((x.parameter, f"{x.value:.4g}", _interval(x), x.meaning) for x in rows), "<><", "  ")
    for name, others in facts["trades"].items():
        if others and not result.intervals[name]:
            print(f"  {name} trades with {listed(others)}")
    print(f"\nSaved in {folder}")


def summary(result: "Summary") -> None:
    facts = result.to_dict()
    _say(facts["title"] or facts["name"])
    sizes = [counted(facts[key], key[:-1]) for key in ("participants", "trials") if facts[key]]
    print(
        ", ".join([*sizes, counted(len(facts["conditions"]), "condition")])
        + " (simulated)" * facts["simulated"]
        + "\n"
    )
    _table(_overview(facts), "<")
    for name, condition in facts["conditions"].items():
        print(f"\nCondition {name}" + (f": {counted(condition['n'], 'learner')}" if condition["n"] else ""))
        _table(_condition(condition), "<", "  ")
        print()
        views = condition["viewing"]
        rows = zip(condition["n_by_block"], condition["error"], *views.values(), strict=True)
        curves = [
            [b, n or "-", *map(_number, values)]
            for b, (n, *values) in enumerate(rows, 1)
            if values[0] is not None
        ]
        _table([["block", "n", "error", *(f"view {x}" for x in views)], *curves], ">", "  ")
        if people := condition["individuals"]:
            print()
            keys = "mean", "sd", "p10", "p50", "p90", "reliability"
            _table(
                [["per person", *keys], *([x, *(_number(y[k]) for k in keys)] for x, y in people.items())],
                "<>",
                "  ",
            )


def _overview(facts: dict[str, Any]) -> Iterable[tuple[str, str]]:
    for name, kind in facts["dimension_kinds"].items():
        values = listed(kind["levels"]) if "levels" in kind else "from {:g} to {:g}".format(*kind["range"])
        yield "Dimension", f"{name}: {kind['kind']} ({values})"
    yield "Categories", listed(facts["categories"], 20)
    if missing := facts["missing"]:
        viewing = "" if missing["viewing"] is None else f"; {missing['viewing']:,} without viewing times"
        yield "Missing", f"{counted(missing['responses'], 'trial')} without a response{viewing}"
    rule = facts["criterion"]
    yield (
        "Criterion",
        "{accuracy:.0%} correct over {window} trials, checked every {every}".format(**rule)
        if rule
        else "none declared",
    )
    yield "Can be fitted", ", ".join(facts["parts"])
    if precision := facts["view_precision"]:
        yield "Viewing noise", f"precision {float(precision):.4g}"


def _condition(facts: dict[str, Any]) -> Iterable[tuple[str, str]]:
    remarks = {
        "structure_differs_between_people": "; their categories differ between people (the first person's "
        "are shown)",
        "labels_change_within_people": "; some get different feedback on different trials",
    }
    yield "Stimuli", f"{facts['stimuli']:,}" + "".join(text for key, text in remarks.items() if facts[key])
    yield "Blocks", f"of {counted(facts['block_trials'], 'trial')}"
    for category, stimuli in (facts["structure"] or {}).items():
        yield f"Category {category}", listed(stimuli, 16)
    if facts["redundant"]:
        yield "Redundant", listed(" and ".join(pair) for pair in facts["redundant"])
    if facts["mean_blocks_run"]:
        met = "" if facts["met_criterion"] is None else f"{facts['met_criterion']} met the criterion; "
        yield "Stopping", f"{met}{facts['mean_blocks_run']:.1f} blocks were run on average"
    elif len(counts := {n for n in facts["n_by_block"] if n}) > 1:
        yield "Stopping", f"from {max(counts)} learners in a block down to {min(counts)}"
    if facts["transfer"]:
        yield "Test", f"{counted(len(facts['transfer']), 'stimulus', 'stimuli')} without feedback"


def concepts(result: "ConceptCurves", folder: Path) -> None:
    facts, curves, rates = result.to_dict(), result.curves, result.inspections.iloc[-1]
    last = curves.iloc[-1]
    _say(
        f"After {counted(int(last['instances']), 'instance')}, the {result.measure} in predicting "
        f"{result.target} is {last['error_attention']:.3f} with attention, which inspects "
        f"{last['inspected']:.1f} of {counted(len(rates), 'attribute')}, and "
        f"{last['error_no_attention']:.3f} without. These are means over {counted(facts['orders'], 'order')}."
    )
    print()
    keys = "error_attention", "error_no_attention", "difference", "difference_se"
    rows = [
        [x["instances"], *(_number(x[key]) for key in keys), _number(x["inspected"], 1)]
        for x in curves.to_dict("records")
    ]
    _table([["instances", "with attention", "without", "difference", "+/-", "inspected"], *rows], ">")
    print()
    rows = [
        [name, facts["attributes"][name], f"{rate:.0%}"]
        for name, rate in rates.sort_values(ascending=False).items()
    ]
    _table([["attribute", "kind", "inspected at the end"], *rows], "<<>")
    print(f"\nTables and figures: {folder}")


def draft(result: "Draft") -> None:
    print(f"Wrote {result.path}")
    lists = {"Guessed": result.guesses, "Check, or fill in": result.doubts, "Warnings": result.warnings}
    for heading, lines in lists.items():
        if lines:
            print(f"\n{heading}:")
        for line in lines:
            _say(f"  - {line}", "    ")
    print()
    _say(f"It does not load yet: {result.error}" if result.error else result.reading)
    print(
        f"{'Edit it, then' if result.error else 'Next'}: fitkit summarize {shell_words([str(result.path)])}"
    )


def models(described: list[dict[str, Any]]) -> None:
    for model in described:
        _say(f"{model['name']}: {model['summary']}", "  ")
        _say(f"  {model['citation']}", "  ")
        rows = [(x["name"], f"{x['low']:g} to {x['high']:g}", x["meaning"]) for x in model["parameters"]]
        _table(
            [*rows, *((name, "setting", ", ".join(x)) for name, x in model["settings"].items())], "<", "    "
        )
        print()
    print(f"Compared by default: {', '.join(x['name'] for x in described if x['compared_by_default'])}")


def datasets(described: list[dict[str, Any]]) -> None:
    for kind, heading in KINDS.items():
        print(f"{heading}:")
        _table(((x["name"], x["title"]) for x in described if x["kind"] == kind), "<", "  ")
    print("\nWhom to cite:")
    for x in described:
        if x["kind"] != "trials":
            _say(f"  {x['name']}: {x['credit']}", "    ")
