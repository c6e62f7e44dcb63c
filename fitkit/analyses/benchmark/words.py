"""What a benchmark found, and its cautions, in words."""

from collections.abc import Iterator
from typing import Any

from fitkit.analyses.benchmark.ranking import standings
from fitkit.analyses.benchmark.record import BenchmarkRecord, Cell
from fitkit.errors import counted, in_words, some
from fitkit.report.names import Names
from fitkit.report.opening import Opening, Worry
from fitkit.report.wording import capital


def opening(record: BenchmarkRecord, names: Names) -> Opening:
    answer, *rest = conclusions(record, names)
    step = "To rank close rivals on one experiment, use fitkit compare."
    return Opening(answer, rest, step, list(_worries(record)))


def conclusions(record: BenchmarkRecord, names: Names) -> list[str]:
    """Sentences, the chief one first."""
    rows = [x for x in standings(record).to_dict("records") if x["fitted"]]
    if not rows:
        return ["No model could be fitted."]
    sentences = [*_of_effects(record, rows, names), _of_fits(record, rows, names)]
    if record.shared:
        sentences.append("Each model had one set of parameters for all its experiments.")
    return list(map(capital, sentences))


def _of_effects(record: BenchmarkRecord, rows: list[dict[Any, Any]], names: Names) -> Iterator[str]:
    tested = {x: own for x in record.experiments if (own := [y.shown for y in record.column(x) if y.claims])}
    if not tested:
        return
    best = [x for x in rows if x["tested"] and x["effects"] == rows[0]["effects"]]
    who, most = some([names[x["model"]].short for x in best]), best[0]["effects"]
    missing = [x for x, own in tested.items() if not any(own)]
    if most:
        which = f"{most} of the {len(tested)} signature effects"
        which = f"the signature effect of {next(iter(tested))}" if len(tested) == 1 else which
        lead = ", the most of any model" * (len(tested) > 1 and len(best) < len(rows))
        yield f"{who} {'each show' if best[1:] else 'shows'} {which}{lead}."
    if missing:
        subject = f"{names[rows[0]['model']].short} does not show" if len(rows) == 1 else "No model shows"
        yield f"{subject} the effect{'s' * (len(missing) > 1)} of {some(missing)}."


def _of_fits(record: BenchmarkRecord, rows: list[dict[Any, Any]], names: Names) -> str:
    """Only models that met the most experiments are compared, since experiments differ in their misfits."""
    most = max(x["fitted"] for x in rows)
    met = {x["model"]: [y.dataset for y in record.row(x["model"]) if not y.skipped] for x in rows}
    widest = next(own for own in met.values() if len(own) == most)
    rivals = [x for x in rows if met[x["model"]] == widest]
    best = min(rivals, key=lambda x: x["rmsd"])
    where = f"On {widest[0]}" if most == 1 else f"Over {counted(most, 'experiment')}"
    if len(rivals) == 1:
        return f"{where}, {names[best['model']].short} has an RMSD of {best['rmsd']:.3f}."
    among = f" of the {len(rivals)} models that met them all" * (len(rivals) < len(rows) and most > 1)
    return f"{where}, {names[best['model']].short} has the lowest RMSD{among}, {best['rmsd']:.3f}."


def cautions(record: BenchmarkRecord) -> Iterator[Worry]:
    """About the searches, the gravest first."""

    def named(cells: list[Cell]) -> str:
        models = list(dict.fromkeys(x.model for x in cells))
        if record.shared or len(cells) <= 2:
            return some(models) if record.shared else in_words(f"{x.model} on {x.dataset}" for x in cells)
        return f"{len(cells)} of the {sum(not x.skipped or x.failed for x in record.cells)} fits"

    if cells := [x for x in record.cells if x.failed]:
        yield Worry(f"The search failed for {named(cells)}.", "Check the bounds and any fixed values.")
    kinds = {
        "budget ran out": (
            "The search was cut short for {}, so these results are provisional.",
            "Run it again without --budget.",
        ),
        "without agreement": (
            "The search ended without agreement for {}, so closer fits may exist.",
            "Try another --seed, or a larger --budget.",
        ),
    }
    for words, (what, remedy) in kinds.items():
        if cells := [x for x in record.cells if any(words in warning for warning in x.warnings)]:
            yield Worry(what.format(named(cells)), remedy, grave=words == "budget ran out")


def _worries(record: BenchmarkRecord) -> Iterator[Worry]:
    yield from cautions(record)
    if lacking := [name for name, x in record.experiments.items() if not all(y.holds for y in x.claims)]:
        yield Worry(f"The people’s own figures lack the effect of {some(lacking)}.", "Check its study file.")
    if not record.shared and len(record.experiments) > 1:
        yield Worry(
            "Every experiment has parameters of its own, which flatters flexible models.",
            "--shared is the harder test.",
            general=True,
        )
    if len(record.models) > 1:
        yield Worry(
            "The RMSDs allow neither for flexibility nor for the people’s sampling error.",
            "Do not read a small gap as a lead.",
            general=True,
        )
    if any(x.skipped for x in record.cells):
        yield Worry(
            "Not every model met every experiment, so their totals are not all alike.",
            "Compare models within a column.",
            "totals",
            general=True,
        )
