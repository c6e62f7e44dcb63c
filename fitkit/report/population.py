"""The report of fitted populations."""

from collections.abc import Iterator
from pathlib import Path

from fitkit.comparison.across_people import CONVINCING, probability
from fitkit.comparison.finding import ALPHA, some
from fitkit.comparison.population.finding import Finding, p_value
from fitkit.errors import counted
from fitkit.records.population import TABLES, PopulationRecord
from fitkit.report.output import write_figures, write_tables
from fitkit.report.page import Opening, Worry, number, write_page
from fitkit.report.population_figures import FIGURES, MOST_PANELS, names_in

FEW = 20  # people, below which a population is known only roughly


def write_report(record: PopulationRecord, path: Path, jobs: int | None) -> None:
    names = names_in(record)
    finding = Finding(record, lambda label: names[label].full)
    write_tables(record.tables, path.parent, [f"population_{name}" for name in TABLES])
    effects, alone = list(finding.of_effects()), len(names) == 1
    answer = [finding.of_models()] * (not (effects and alone)) + effects[:1]
    write_page(
        path,
        Opening(
            " ".join(answer),
            [" ".join(x) for x in (effects[1:], _of_effect(finding), _of_ranking(finding)) if x],
            list(_worries(finding)),
        ),
        write_figures(FIGURES, record, path.parent, "population_", jobs),
        names,
        **dict(record),
        finding=finding,
        short=Finding(record, lambda label: names[label].short),
        p_value=p_value,
        probability=probability,
        alpha=ALPHA,
        most_panels=MOST_PANELS,
    )


def _of_effect(finding: Finding) -> list[str]:
    if not (rows := finding.rows("effects")):
        return []
    x = min(rows, key=lambda x: x["p"])
    sd = finding.rows("parameters", parameter=x["parameter"])[0]["z_sd"]
    size, low, high = (number(x[key] / sd, 2) for key in ("estimate", "low", "high"))
    meaning = finding.record.ranges[finding.leader][x["parameter"]].meaning
    name, step = x["parameter"] + f" ({meaning})" * bool(meaning), finding.step(x)
    return [
        f"Measured in standard deviations between people, {name} changes by {size} {step} (95% "
        f"interval {low} to {high}).",
        "The p-value is the chance of a difference this large if there were really none.",
    ]


def _of_ranking(finding: Finding) -> list[str]:
    best, *rest = finding.record.ranking.to_dict("records")
    words = [
        "A model is scored by its log likelihood: how probable it makes what each person did, when that "
        "person’s parameters are drawn from one fitted population."
    ]
    if not rest:
        return [
            *words,
            f"Here that is {number(best['log_likelihood'], 1)}, with a simulation error of "
            f"{best['log_likelihood_se']:.1f}.",
        ]
    second = rest[0]
    return [
        *words,
        f"The runner-up, {finding.name(second['model'])}, is {number(second['behind'], 1)} behind (90% "
        f"interval {number(second['low'], 1)} to {number(second['high'], 1)}).",
        "A lead is clear only if that interval, over samples of people, stays above 0, and the rival’s "
        "estimate has settled.",
    ]


def _worries(finding: Finding) -> Iterator[Worry]:
    record, ranking, name = finding.record, finding.record.ranking, finding.name
    if record.failed:
        yield Worry(
            f"{some(list(record.failed))} could not be fitted.",
            "Check the bounds and any fixed values.",
            "warnings",
        )
    if restless := [name(x) for x in ranking["model"][~ranking["settled"]]]:
        what = f"The likelihood has not settled for {some(restless)}, and is probably too low."
        yield Worry(what, "Raise --learners, and leave out any --budget.", "warnings")
    if close := finding.close_calls:
        what = f"The verdict on {some(close)} is so close that the luck of the search could undo it."
        yield Worry(what, "Run it again with another --seed.", "ranking")
    for doubt in list(finding.of_doubts())[:2]:
        yield Worry(doubt, "Say so, and do not name one parameter as the cause.", "effects")
    if left := (record.data.participants or 0) - len(record.predictors):
        yield Worry(
            f"We left out {counted(left, 'participant')} with no answers or a missing predictor.",
            "Report that.",
            "warnings",
        )
    if count := len(record.data.warnings):
        yield Worry(
            f"Reading the data raised {counted(count, 'warning')}.",
            "Check that the data were read as you meant.",
            "warnings",
        )
    common = ranking.sort_values("frequency").to_dict("records")[-1]
    if common["model"] != finding.best["model"] and common["protected_exceedance"] >= CONVINCING:
        what = (
            f"More people are best described by {name(common['model'])}, so the lead comes from a minority."
        )
        yield Worry(what, "Report both, and look at who they are.", "ranking")
    if len(record.predictors) < FEW:
        yield Worry(
            f"A population of {finding.people} is known only roughly.",
            "Check the design with fitkit recover --population.",
        )
    if piled := finding.piled:
        what = f"In {name(finding.leader)}, most people lie at an end of the allowed range of {some(piled)}."
        yield Worry(
            what,
            "Trust neither those values nor the medians of any parameter that trades with them.",
            "parameters",
        )
    yield Worry(
        "Even the best model may miss what people did.", "Look at its curves beside theirs.", "curves"
    )
