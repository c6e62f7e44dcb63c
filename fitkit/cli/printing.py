"""Results as plain text."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fitkit.errors import counted, listed
from fitkit.report.terminal import as_text, in_column, print_table, say

if TYPE_CHECKING:
    from fitkit.analyses.concept_curves import ConceptCurves
    from fitkit.analyses.group.fit_result import Fit
    from fitkit.analyses.result import Result
    from fitkit.analyses.summary import Summary

KINDS = {
    "figures": "Group-level figures, bundled",
    "trials": "The same studies trial by trial, downloaded on first use",
    "design": "Designs without data, for `fitkit simulate` and `fitkit recover`",
}

USES = {
    "trained": "trained on",
    "tested": "tested on",
    "unanswered": "unanswered; models still learn from any that had feedback",
    "figures": "read as a group's figures",
}


def as_json(value: Any) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))


def result(found: "Result[Any] | Fit", folder: Path, in_json: bool) -> None:
    from fitkit.analyses.result import Result

    page = folder / found._report().page if isinstance(found, Result) else None
    if in_json:
        as_json(found.to_dict() | ({"report": str(page)} if page else {}))
        return
    print(f"{found!r}\n")
    if not isinstance(found, Result):
        print(f"Saved in {folder}")
        return
    for name in found._report().main_tables[:1]:
        print(f"Table: {folder / name}.csv")
    print(f"Report: {page}")
    if step := found._next_step(folder):
        print(step)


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
    if facts["rows"] and (facts["rows"]["left_out"] or not facts["rows"]["figures"]):
        _rows(facts["rows"])
    for name, condition in facts["conditions"].items():
        print(f"\nCondition {name}" + (f": {counted(condition['n'], 'learner')}" if condition["n"] else ""))
        print_table(_condition(condition), "<", "  ")
        views = {f"view {name}": x for name, x in condition["viewing"].items()}
        views |= {"looked at": condition["looked"]} if condition["looked"] else {}
        rows = zip(condition["n_by_block"], condition["error"], *views.values(), strict=True)
        curves = [
            [b, n or "-", *map(in_column, values)]
            for b, (n, *values) in enumerate(rows, 1)
            if values[0] is not None
        ]
        if curves:
            print()
            print_table([["block", "n", "error", *views], *curves], ">", "  ")
        for part, figures in condition["by_item"].items():
            labels = [key for key in figures[0] if key not in ("n", "value")]
            lines = (
                [*(x[key] for key in labels), in_column(x["n"], 0), in_column(x["value"])] for x in figures
            )
            print()
            print_table([[*labels, "n", part], *lines], "<" * len(labels) + ">", "  ")
        if people := condition["individuals"]:
            print()
            keys = "mean", "sd", "p10", "p50", "p90", "reliability"
            print_table(
                [["per person", *keys], *([x, *(in_column(y[k]) for k in keys)] for x, y in people.items())],
                "<>",
                "  ",
            )
    if effect := facts["effect"]:
        print(f"\nEffect: {effect['name']}")
        sides = (
            [x["claim"], in_column(x["larger"]), "against", in_column(x["smaller"])]
            for x in effect["contrasts"]
        )
        print_table(sides, "<>", "  ", keys=1)
        if effect["note"]:
            say(f"  {effect['note']}", "  ")
    if contrasts := result.behaviour.to_dict("records"):
        from fitkit.analyses.population.behaviour_words import of_errors
        from fitkit.analyses.population.shown import behaviour

        print()
        for contrast in contrasts:
            say(of_errors(contrast))
        print(f"\n{as_text(behaviour(result.behaviour))}")


def _rows(rows: dict[str, Any]) -> None:
    """What became of every row. The JSON has the same for each file."""
    print(f"\nRead {counted(rows['read'], 'row')} from {counted(len(rows['files']), 'file')}")
    counts = {text: rows[use] for use, text in USES.items()}
    counts |= {f"left out: {reason}": n for reason, n in rows["left_out"].items()}
    print_table([(f"{n:,}", text) for text, n in counts.items() if n], "><", "  ")
    lists = {
        "No row was used from": [x["file"] for x in rows["files"] if not any(x[use] for use in USES)],
        "Also read": rows["side_tables"],
        "In the same folders, but not named by [data] files": rows["files_not_read"],
    }
    for heading, files in lists.items():
        if files:
            say(f"  {heading}: {listed(files)}", "    ")


def _overview(facts: dict[str, Any]) -> Iterable[tuple[str, str]]:
    for name, kind in facts["dimension_kinds"].items():
        values = listed(kind["levels"]) if "levels" in kind else "from {:g} to {:g}".format(*kind["range"])
        yield "Dimension", f"{name}: {kind['kind']} ({values})"
    if facts["scale"]:
        yield "Scale", facts["scale"]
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
    if facts["coupling"] is not None:
        yield "Coupling", f"{facts['coupling']:.2f}, between the use of a dimension and its viewing"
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
        [x["instances"], *(in_column(x[key]) for key in keys), in_column(x["inspected"], 1)]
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
    if described[1:]:
        print(f"Compared by default: {', '.join(x['name'] for x in described if x['compared_by_default'])}")


def datasets(described: list[dict[str, Any]]) -> None:
    for kind, heading in KINDS.items():
        print(f"{heading}:")
        print_table(((x["name"], x["title"]) for x in described if x["kind"] == kind), "<", "  ")
    print("\nWhom to cite:")
    for x in described:
        if x["kind"] != "trials":
            say(f"  {x['name']}: {x['credit']}", "    ")
