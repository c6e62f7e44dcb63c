"""What fitted populations say, in words that claim no more than the numbers support."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from fitkit.analyses.population.record import DEGREE, PopulationRecord
from fitkit.errors import counted, in_words, some
from fitkit.fitting.selection import CONVINCING
from fitkit.fitting.verdict import ALPHA
from fitkit.report.names import Names
from fitkit.report.opening import Opening, Worry, reading_worries
from fitkit.report.wording import number, p_value

PILED = 2  # a mean or SD of z beyond which most people are at an end of the range
LUCK = 30 / 72  # for each person: how far a seed can move a gap in log likelihood, if viewing is fitted
Row = dict[Any, Any]


def _like(effect: Row) -> list[str]:
    """The parameters on which an effect would look almost the same."""
    return [name for name in effect["like"].split(", ") if name]


@dataclass(frozen=True, eq=False)
class Finding:
    record: PopulationRecord
    name: Callable[[str], str] = str  # what a model is called

    @property
    def best(self) -> Row:
        return self.record.ranking.to_dict("records")[0]

    @property
    def people(self) -> str:
        kind = ("simulated learner", "") if self.record.data.simulated else ("person", "people")
        return counted(len(self.record.predictors), *kind)

    @property
    def leader(self) -> str:
        """The model whose effects are reported first: the best of those that have any."""
        return str([*self.record.effects["model"], self.best["model"]][0])

    def rows(self, table: str, **values: object) -> list[Row]:
        """The leader's rows of a table."""
        wanted = (values | {"model": self.leader}).items()
        return [
            x for x in getattr(self.record, table).to_dict("records") if all(x[k] == v for k, v in wanted)
        ]

    def of_models(self) -> str:
        name, rest = self.name(self.best["model"]), self.record.ranking.to_dict("records")[1:]
        if not rest:
            return f"We fitted {name} to the population of these {self.people}, with no rival."
        if close := [self.name(x["model"]) for x in rest if x["verdict"] != "worse"]:
            return (
                f"These {self.people} are best described by {name}, but not clearly better than by "
                f"{some(close)}."
            )
        rivals = self.name(rest[0]["model"]) if len(rest) == 1 else f"any of the other {len(rest)} models"
        return f"These {self.people} are described clearly better by {name} than by {rivals}."

    def of_effects(self) -> Iterator[str]:
        effects = self.rows("effects")
        found = sorted((x for x in effects if x["p"] < ALPHA), key=lambda x: x["p"])
        for x in found[:3] or effects[: len(effects) == 1]:
            yield self._of_effect(x)
        if found[3:]:
            yield f"There {'are' if found[4:] else 'is'} {counted(len(found) - 3, 'further effect')}."
        if effects[1:] and not found:
            yield (
                f"In {self.name(self.leader)}, {'none of the' if effects[2:] else 'neither of the'} "
                f"{len(effects)} effects is clear by itself."
            )
            for x in self.rows("joint_tests"):
                if x["p"] < ALPHA:
                    yield f"But together they show that {x['predictor']} matters (p {p_value(x['p'])})."

    def _of_effect(self, effect: Row) -> str:
        parameter, predictor, model = effect["parameter"], effect["predictor"], self.name(self.leader)
        several = self.rows("effects", parameter=parameter, predictor=predictor)[1:]
        level = f" ({effect['level']})" * bool(several and effect["level"])
        test = (
            f"{predictor}{level} (p {p_value(effect['p'])}{', corrected' * bool(self.rows('effects')[1:])})"
        )
        medians = self._medians(effect)
        if effect["p"] < ALPHA and self.other_causes(effect):
            supposed = f" If nothing else differs, {medians}." * bool(medians)
            return f"In {model}, a test of {parameter} shows that people differ with {test}.{supposed}"
        verb = "depends" if effect["p"] < ALPHA else "does not clearly depend"
        return f"In {model}, {parameter} {verb} on {test}{f': {medians}' * bool(medians)}."

    def other_causes(self, effect: Row) -> list[str]:
        """The parameters whose differences could pass for this effect.

        That is any that the fit held equal across the predictor, and any that the effect is `like`.
        """
        fitted = self.rows("effects", predictor=effect["predictor"], fitted=True)
        allowed = {x["parameter"] for x in fitted} - set(_like(effect)) | {effect["parameter"]}
        return [x["parameter"] for x in self.rows("parameters") if x["parameter"] not in allowed]

    def step(self, effect: Row) -> str:
        """What an effect's estimate is the change for."""
        if not effect["level"]:
            return f"for each unit of {effect['predictor']}"
        if effect["level"].startswith(f"{DEGREE} "):
            return f"for each unit of {effect['predictor']}, {effect['level']}"
        medians = self.record.medians
        cases = medians["at"][medians["predictor"] == effect["predictor"]].unique()
        return f"for {effect['level']}" + f" against {cases[0]}" * (":" not in effect["predictor"])

    def _medians(self, effect: Row) -> str:
        """Only their order, where they are rough or trade with another parameter's."""
        name = effect["parameter"]
        cases = {
            f"{'at' if re.search(r' (SD|percentile) [(]', x['at']) else 'for'} {x['at']}": x["median"]
            for x in self.rows("medians", parameter=name, predictor=effect["predictor"])
        }
        if effect["fitted"] and not (effect["like"] or self.piled) and len(cases) <= 4:
            return f"the median of {name} is {in_words([f'{x:.3g} {case}' for case, x in cases.items()])}"
        if effect["p"] < ALPHA and len(cases) == 2:
            return f"{name} is higher {max(cases, key=cases.__getitem__)}"
        return ""

    def of_doubts(self) -> Iterator[str]:
        """A clear effect may belong to another parameter. Where none is clear, two may hide each other."""
        effects, causes = self.rows("effects"), dict[str, list[str]]()
        found = [x for x in effects if x["p"] < ALPHA]
        for x in found or [x for x in effects if x["p_uncorrected"] < 0.2 or effects[1:]]:
            if others := self.other_causes(x) if found else _like(x):
                causes.setdefault(x["predictor"], [x["parameter"], *others])
        for predictor, (parameter, *others) in causes.items():
            yield (
                f"This fit cannot tell an effect of {predictor} on {parameter} from one on "
                f"{in_words(others, 'or')}."
            )

    @property
    def close_calls(self) -> list[str]:
        """The models that are worse by so little that another seed could undo it."""
        rows = self.record.ranking.dropna(subset="viewing").query("verdict == 'worse'")
        return [self.name(x) for x in rows["model"][rows["low"] < LUCK * len(self.record.predictors)]]

    @property
    def piled(self) -> list[str]:
        """The leader's parameters that put most people at an end of the range."""
        return [x["parameter"] for x in self.rows("parameters") if max(abs(x["z_mean"]), x["z_sd"]) > PILED]


FEW = 20  # people, below which a population is known only roughly


def opening(record: PopulationRecord, names: Names) -> Opening:
    finding = Finding(record, lambda label: names[label].full)
    effects = list(finding.of_effects())
    answer = effects[:1] if effects and len(names) == 1 else [finding.of_models(), *effects[:1]]
    best = finding.best
    likelihood = (
        f"{names[best['model']].opening} has a log marginal likelihood of "
        f"{number(best['log_likelihood'], 1)}, "
        f"with a Monte Carlo error of {best['log_likelihood_se']:.1f}."
    )
    background = [" ".join(x) for x in (_of_effect(finding), _of_ranking(finding))]
    return Opening(
        " ".join(answer), [" ".join([*effects[1:], likelihood])], list(_worries(finding)), background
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
    rest = finding.record.ranking.to_dict("records")[1:]
    words = [
        "A model is scored by its log likelihood: how probable it makes what each person did, when that "
        "person’s parameters are drawn from one fitted population."
    ]
    if not rest:
        return words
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
    yield from reading_worries(record.data)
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
        "Even the best model may miss what people did.",
        "Look at its curves beside theirs.",
        "curves",
        general=True,
    )
