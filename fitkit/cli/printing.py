"""Results as plain text."""

import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fitkit.errors import counted, listed
from fitkit.report.terminal import WIDTH, number, print_frame, print_table, say

if TYPE_CHECKING:
    from fitkit.analyses.benchmark.result import Benchmark
    from fitkit.analyses.group.fit_result import Fit
    from fitkit.analyses.group.result import Comparison
    from fitkit.analyses.population.result import Populations
    from fitkit.analyses.recovery.result import Recovery
    from fitkit.analyses.subjects.result import SubjectFits
    from fitkit.analyses.summary import Summary
    from fitkit.concepts.curves import ConceptCurves

KINDS = {
    "figures": "Group-level figures, bundled",
    "trials": "The same studies trial by trial, downloaded on first use",
    "design": "Designs without data, for `fitkit simulate` and `fitkit recover`",
}


def as_json(value: Any) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))


def result(
    found: "Comparison | SubjectFits | Populations | Recovery | Benchmark | Fit", folder: Path, in_json: bool
) -> None:
    from fitkit.analyses.result import Result, page_of

    page = page_of(found, folder) if isinstance(found, Result) else None
    if in_json:
        as_json(found.to_dict() | ({"report": str(page)} if page else {}))
        return
    kinds: dict[str, Callable[..., None]] = {
        "Comparison": comparison, "SubjectFits": subjects, "Populations": populations,
        "Recovery": recovery, "Benchmark": benchmark, "Fit": fit,
    }  # fmt: skip
    kinds[type(found).__name__](found, folder)
    if page:
        print(f"Report: {page}")


def comparison(result: "Comparison", folder: Path) -> None:
    from fitkit.analyses.group.finding import decimals
    from fitkit.analyses.group.result import refit_tables

    tables, floor, best = refit_tables(result), result.noise_floor, result.fits[0]
    ranking, fitted, digits = result.table, best.to_dict()["weights"], decimals(best.sse)

    def numbers(column: str) -> list[str]:
        return [number(x, digits) for x in ranking[column]]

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
    say(result.finding)
    print()
    print_table(
        zip(*([name, *cells] for name, cells in columns.items() if set(cells) - {"", "-"}), strict=True),
        "<<>",
        keys=1,
    )

    print()
    parts = _measured(best)
    rows = [["SSE by part", *(x if x in fitted else f"({x})" for x in parts), "all", "+/-", "R2", "free"]]
    sums = [numbers(x) for x in (*(f"{part}_sse" for part in parts), "sse", "sse_se")]
    rows += map(
        list,
        zip(ranking["model"], *sums, map(number, ranking["r2"]), ranking["free_parameters"], strict=True),
    )
    if floor:
        rows.append(["noise floor", *(number(floor[x], digits) for x in (*parts, "total")), "", "", ""])
    print_table(rows, "<>", keys=1)
    if len(fitted) < len(parts):
        print("Parts in brackets were not fitted.")
    for name in ("held_out", "parameter_intervals"):
        if len(table := tables.get(name, ())):
            print_frame(table)
    print()


def _measured(fit: "Fit") -> dict[str, float]:
    """The SSE of each part in which the people have any value."""
    rmsd = fit.to_dict()["rmsd"]
    return {part: sse for part, sse in fit.parts.items() if rmsd.get(part, 0) is not None}


def subjects(result: "SubjectFits", folder: Path) -> None:
    say(result.finding)
    if len(selection := result.selection) > 1:
        brief = selection.drop(columns=["aic", "exceedance", "protected_exceedance_aic"], errors="ignore")
        names = {f"best_by_{x}": f"best ({x.upper()})" for x in ("aic", "bic")}
        names |= {"bic": "BIC", "protected_exceedance": "P(commonest)"}
        print_frame(brief.round(3).rename(columns=names), ".6g")
    if len(result.population):
        print_frame(result.population.iloc[:, :5])
    print(f"\nTable: {folder / 'subjects.csv'}")


def populations(result: "Populations", folder: Path) -> None:
    say(result.finding)
    rows = [["model", "", "log lik.", "+/-", "choices", "price", "behind by (90%)"]]
    for x in result.table.to_dict("records"):
        scores = (number(x[key], 1) for key in ("log_likelihood", "log_likelihood_se", "choices"))
        gap = f"{x['low']:.1f} to {x['high']:.1f}" * (x["verdict"] != "best")
        rows.append([x["model"], x["verdict"], *scores, x["penalty"], gap])
    print()
    print_table(rows, "<<>", keys=1)
    best, effects = result.parameters.iloc[:, :7], result.effects.iloc[:, :8]
    if len(best := best[best["model"] == rows[1][0]]):
        print_frame(best)
    if len(effects):
        print_frame(effects.round(4))
    print()


def recovery(result: "Recovery", folder: Path) -> None:
    say(result.finding)
    if len(result.power):
        print_frame(result.power.drop(columns=["true", "fitted", "found_low", "found_high"]))
    if len(result.confusion.columns) > 1:
        print_frame(result.confusion.reset_index())
    if len(result.parameters):
        print_frame(result.parameters.round({"correlation": 2, "bias": 2, "error": 2}))
    print()


def benchmark(result: "Benchmark", folder: Path) -> None:
    from fitkit.analyses.benchmark.result import KEY, grid_of

    say(result.finding)
    print()
    rows, names = (grid := grid_of(result)).to_numpy().tolist(), list(map(str, grid))[1:]
    numbered = len("  ".join(names)) + max(len(row[0]) for row in rows) + 11 > WIDTH
    heads = [f"{i} " for i in range(1, len(names) + 1)] if numbered else names
    totals = [f"{x.effects} of {x.tested}" for x in result.models.itertuples()]
    lines = ([*row, total] for row, total in zip(rows, totals, strict=True))
    print_table([["model", *heads, "effects"], *lines], "<>", keys=1)
    print()
    say(KEY)
    if numbered:
        effects = (x["effect"] or "" for x in result.to_dict()["datasets"])
        print_table(zip(heads, names, effects, strict=True), "><")
    for (model, dataset), reason in result.failed.items():
        say(f"{model} on {dataset}: {reason}", "  ")
    print()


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
        f"{x} {sse:.4g}{'' if x in facts['weights'] else ' (not fitted)'}"
        for x, sse in _measured(result).items()
    )
    print(f"{result.model}: SSE {result.sse:.4g} +/- {result.sse_se:.2g}; {', '.join(parts)}")
    if len(facts["starts"]) > 1:
        agreement = (
            f"{facts['starts_agreeing']} of {len(facts['starts'])} final starts within noise of the best"
        )
        print(f"{counted(result.evaluations, 'evaluation')}; {agreement}")
    print()
    rows = result.parameters.itertuples()
    print_table(((x.parameter, f"{x.value:.4g}", _interval(x), x.meaning) for x in rows), "<><", "  ")
    for name, others in facts["trades"].items():
        if others and not result.intervals[name]:
            print(f"  {name} trades with {listed(others)}")
    print(f"\nSaved in {folder}")


def summary(result: "Summary") -> None:
    facts = result.to_dict()
    say(facts["title"] or facts["name"])
    sizes = [counted(facts[key], key[:-1]) for key in ("participants", "trials") if facts[key]]
    print(
        ", ".join([*sizes, counted(len(facts["conditions"]), "condition")])
        + " (simulated)" * facts["simulated"]
        + "\n"
    )
    print_table(_overview(facts), "<")
    for name, condition in facts["conditions"].items():
        print(f"\nCondition {name}" + (f": {counted(condition['n'], 'learner')}" if condition["n"] else ""))
        print_table(_condition(condition), "<", "  ")
        views = condition["viewing"]
        rows = zip(condition["n_by_block"], condition["error"], *views.values(), strict=True)
        curves = [
            [b, n or "-", *map(number, values)]
            for b, (n, *values) in enumerate(rows, 1)
            if values[0] is not None
        ]
        if curves:
            print()
            print_table([["block", "n", "error", *(f"view {x}" for x in views)], *curves], ">", "  ")
        for part, figures in condition["by_item"].items():
            labels = [key for key in figures[0] if key not in ("n", "value")]
            lines = ([*(x[key] for key in labels), number(x["n"], 0), number(x["value"])] for x in figures)
            print()
            print_table([[*labels, "n", part], *lines], "<" * len(labels) + ">", "  ")
        if people := condition["individuals"]:
            print()
            keys = "mean", "sd", "p10", "p50", "p90", "reliability"
            print_table(
                [["per person", *keys], *([x, *(number(y[k]) for k in keys)] for x, y in people.items())],
                "<>",
                "  ",
            )
    if effect := facts["effect"]:
        print(f"\nEffect: {effect['name']}")
        sides = (
            [x["claim"], number(x["larger"]), "against", number(x["smaller"])] for x in effect["contrasts"]
        )
        print_table(sides, "<>", "  ", keys=1)
        if effect["note"]:
            say(f"  {effect['note']}", "  ")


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
    if len(facts["phases"]) < 2:
        yield "Blocks", f"of {counted(facts['block_trials'], 'trial')}"
    for x in facts["phases"] if facts["phases"][1:] else ():
        size = f"{counted(x['trials'], 'trial')} in {counted(x['blocks'], 'block')}"
        yield f"Phase {x['name']}", f"{size}, {x['taught']:,} with feedback"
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
    say(
        f"After {counted(int(last['instances']), 'instance')}, the {result.measure} in predicting "
        f"{result.target} is {last['error_attention']:.3f} with attention, which inspects "
        f"{last['inspected']:.1f} of {counted(len(rates), 'attribute')}, and "
        f"{last['error_no_attention']:.3f} without. These are means over {counted(facts['orders'], 'order')}."
    )
    print()
    keys = "error_attention", "error_no_attention", "difference", "difference_se"
    rows = [
        [x["instances"], *(number(x[key]) for key in keys), number(x["inspected"], 1)]
        for x in curves.to_dict("records")
    ]
    print_table([["instances", "with attention", "without", "difference", "+/-", "inspected"], *rows], ">")
    print()
    rows = [
        [name, facts["attributes"][name], f"{rate:.0%}"]
        for name, rate in rates.sort_values(ascending=False).items()
    ]
    print_table([["attribute", "kind", "inspected at the end"], *rows], "<<>")
    print(f"\nTables and figures: {folder}")


def models(described: list[dict[str, Any]]) -> None:
    for model in described:
        say(f"{model['name']}: {model['summary']}", "  ")
        say(f"  {model['citation']}", "  ")
        rows = [(x["name"], f"{x['low']:g} to {x['high']:g}", x["meaning"]) for x in model["parameters"]]
        print_table(
            [*rows, *((name, "setting", ", ".join(x)) for name, x in model["settings"].items())], "<", "    "
        )
        print()
    print(f"Compared by default: {', '.join(x['name'] for x in described if x['compared_by_default'])}")


def datasets(described: list[dict[str, Any]]) -> None:
    for kind, heading in KINDS.items():
        print(f"{heading}:")
        print_table(((x["name"], x["title"]) for x in described if x["kind"] == kind), "<", "  ")
    print("\nWhom to cite:")
    for x in described:
        if x["kind"] != "trials":
            say(f"  {x['name']}: {x['credit']}", "    ")
