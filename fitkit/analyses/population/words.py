"""What fitted populations say, in words that claim no more than the numbers support."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import inf, isnan
from typing import Any

import numpy as np

from fitkit.analyses.population.behaviour_words import of_errors
from fitkit.analyses.population.record import PopulationRecord
from fitkit.errors import counted, in_words, some
from fitkit.fitting.selection import CONVINCING
from fitkit.fitting.verdict import ALPHA
from fitkit.gaze.protocol import PREFIX
from fitkit.report.names import Names
from fitkit.report.opening import Opening, Worry, reading_worries
from fitkit.report.wording import capital, estimate, number, p_value

LUCK = 30 / 72  # for each person: how far a seed can move a gap in log likelihood, if viewing is fitted
APART = 5  # in log likelihood: two searches that end this far apart have found different peaks
FEW = 20  # people, below which a population is known only roughly
CLEAR_GAIN = 1.92  # in log likelihood: half of χ² at 5%
NOT_FOUND = ", other end not found"
MOST_EFFECTS = 3  # in a finding
SIZES = {"log": "Ratio", "linear": "Difference", "probit": "Difference in z"}  # by an effect's scale
Row = dict[Any, Any]


def interval(low: float, high: float, failed: bool = False) -> str:
    """Either end may be open. If one `failed`, the fault is the search's, and not the data's."""
    if isnan(low) and isnan(high):
        return "not found" if failed else "not determined"
    if isnan(low) or isnan(high):
        limit = f"at least {estimate(low)}" if isnan(high) else f"at most {estimate(high)}"
        return limit + NOT_FOUND if failed else limit
    return f"{estimate(low)} to {estimate(high)}"


def has_failed(row: Row) -> bool:
    return "failed" in (row.get("low_end"), row.get("high_end"))


def value(row: Row, middle: str = "median", low: str = "low", high: str = "high") -> tuple[str, str]:
    """An estimate and its interval, or else only what is known of its limits."""
    if "low_end" in row and not isinstance(row["low_end"], str):  # it was not sought
        return "", ""
    ends = interval(row[low], row[high], has_failed(row))
    return (ends, "") if isnan(row[middle]) else (estimate(row[middle]), ends)


def size(effect: Row) -> tuple[str, str]:
    """As a ratio, where the parameter is on a log scale."""
    return (
        value(effect, "ratio", "ratio_low", "ratio_high")
        if effect["scale"] == "log"
        else value(effect, "estimate")
    )


def stated(middle: str, ends: str, unit: str = "") -> str:
    return f"{middle}{unit} (95% interval {ends})" if ends else f"{middle}{unit}"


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
        return counted(self.record.people, *kind)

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
        if close := [x["model"] for x in rest if x["verdict"] != "worse"]:
            models = some([self.name(x) for x in sorted([self.best["model"], *close])])
            return f"{capital(models)} could each be best for these {self.people}."
        rivals = self.name(rest[0]["model"]) if len(rest) == 1 else f"any of the other {len(rest)} models"
        return f"These {self.people} are described clearly better by {name} than by {rivals}."

    def of_predictors(self) -> Iterator[str]:
        """For each: what people did, and whether they differ with it at all."""
        for test in self.tests:
            contrasts = self._contrasts(test)
            if contrasts and (test["p"] < ALPHA or len(self.tests) == 1 or contrasts[0]["p"] < ALPHA):
                yield of_errors(contrasts[0])
                yield from [f"That is the clearest of {len(contrasts)} contrasts."] if contrasts[1:] else []
            yield self._of_difference(test)

    def _contrasts(self, test: Row) -> list[Row]:
        """Those of errors, the clearest first."""
        own = (x for x in self.record.behaviour.to_dict("records") if x["predictor"] == test["predictor"])
        return sorted(own, key=lambda x: inf if isnan(x["p"]) else x["p"])

    def of_differences(self) -> Iterator[str]:
        """The same in brief, with the causes. A lone contrast of errors gives the size of the clearest."""
        each = {f"{x['predictor']} (p {p_value(x['p'])})": x["p"] for x in self.tests if not isnan(x["p"])}
        found, others = [x for x in each if each[x] < ALPHA], [x for x in each if each[x] >= ALPHA]
        if found and others:
            yield f"Behaviour differs with {some(found)}, but not clearly with {some(others)}."
        elif each:
            yield f"Behaviour {'differs' if found else 'does not clearly differ'} with {some(list(each))}."
        yield from (self._of_difference(x) for x in self.tests if isnan(x["p"]))
        contrasts = [x for test in self.tests[:1] for x in self._contrasts(test)]
        if len(contrasts) == 1 and (contrasts[0]["p"] < ALPHA or not found):
            yield of_errors(contrasts[0], with_p=False)
        yield from self.of_causes()

    @property
    def tests(self) -> list[Row]:
        return sorted(self.rows("joint_tests"), key=lambda x: inf if isnan(x["p"]) else x["p"])

    @property
    def explanations(self) -> list[Row]:
        """Those that were fitted, of a difference that was found. Without one there is nothing to explain."""
        rows = [
            row
            for x in self.tests
            if x["p"] < ALPHA
            for row in self.rows("explanations", predictor=x["predictor"])
        ]
        return [x for x in rows if x["scale"]]

    def _of_difference(self, test: Row) -> str:
        if isnan(test["p"]):
            return f"Whether people differ with {test['predictor']} could not be tested."
        verb = "differs" if test["p"] < ALPHA else "does not clearly differ"
        p = f"p {p_value(test['p'])}" + (f", corrected for {len(self.tests)} tests" if self.tests[1:] else "")
        return f"Behaviour {verb} with {test['predictor']} ({p})."

    def of_causes(self) -> Iterator[str]:
        """For each predictor that people differ with: what could explain it?"""
        yield from self.record.earlier_findings
        for name in (x["predictor"] for x in self.tests if x["p"] < ALPHA):
            found = sorted(
                (x for x in self.rows("effects", predictor=name) if x["p"] < ALPHA), key=lambda x: x["p"]
            )
            yield from map(self._of_effect, found[:MOST_EFFECTS])
            if found[MOST_EFFECTS:]:
                yield f"The table has {counted(len(found) - MOST_EFFECTS, 'further effect')}."
            if any(x["predictor"] == name for x in self.explanations):
                yield self._of_explanations(name)
                own = self.rows("explanations", predictor=name)
                if ruled_out := list(dict.fromkeys(x["parameter"] for x in own if x["ruled_out"])):
                    yield f"The data rule out {_few(ruled_out)} as the only cause."
                named = [x["parameter"] for x in self.rows("effects", predictor=name)]
                standing = {x["parameter"] for x in own} - {x["parameter"] for x in found}
                if open_ := [x for x in dict.fromkeys(named) if x in standing]:
                    yield f"If the others may differ too, no difference in {some(open_)} is established."

    def _of_explanations(self, predictor: str) -> str:
        """It leads with the clearest contrast of a parameter that a formula names, or of the likeliest."""
        rows, model = self.rows("explanations", predictor=predictor), self.name(self.leader)
        rows = [x for x in rows if not isnan(x["gain"])]
        if not rows:
            return f"The search for what could explain the difference with {predictor} ran out of draws."
        what = f"the difference with {predictor}" if self.tests[1:] else "that"
        if not any(x["ruled_out"] or x["gain"] > CLEAR_GAIN for x in rows):
            return f"No parameter of {model} was found that would explain {what} alone."
        possible = [x for x in rows if not (x["ruled_out"] or x["gain"] <= 0)]
        if not possible:
            return f"No one parameter of {model} would explain {what}."
        named = [x["parameter"] for x in self.rows("effects", predictor=predictor)]
        first = min(possible, key=lambda x: (x["parameter"] not in named, isnan(x["estimate"])))["parameter"]
        lead = max(
            (x for x in possible if x["parameter"] == first),
            key=lambda x: np.nanmax([x["low"], -x["high"], -inf]),
        )
        others = list(dict.fromkeys(x["parameter"] for x in possible if x["parameter"] != lead["parameter"]))
        also = f", and so would a difference in {in_words(others, 'or')}" if others else ""
        return f"{self._as_a_cause(lead)} would explain {what}{also}."

    def _as_a_cause(self, row: Row) -> str:
        if isnan(row["low"]) and isnan(row["high"]):
            return f"A difference in {row['parameter']}"
        is_lower = row["scale"] != "log" and row["high"] < 0
        middle, ends = size(
            row | {"estimate": -row["estimate"], "low": -row["high"], "high": -row["low"]}
            if is_lower
            else row
        )
        unit = " times as high" if row["scale"] == "log" else " lower" if is_lower else " higher"
        amount = f"{middle.removesuffix(NOT_FOUND)}{unit} for {row['contrast']}"
        return f"A {row['parameter']} that is {stated(amount, ends)}"

    def _of_effect(self, effect: Row) -> str:
        what = "ratio" if effect["scale"] == "log" else "difference"
        alone = len(self.record.ranges[self.leader]) == 1
        return (
            f"{'As the only free parameter' if alone else 'Even if the other free parameters differ too'}, "
            f"{effect['parameter']} depends on {effect['predictor']} (p {p_value(effect['p'])}): the {what} "
            f"for {effect['contrast']} is {stated(*size(effect))}."
        )

    @property
    def checks(self) -> list[Row]:
        return [x for x in self.record.adequacy.to_dict("records") if x["model"] == self.best["model"]]

    def of_adequacy(self) -> str:
        """Whether the best model's population is like these people."""
        rows, model = self.checks, self.name(self.best["model"])
        missed = [x for x in rows if x["p"] < ALPHA]
        if not rows:
            return ""
        if not missed:
            matched = in_words(x["measure"] for x in rows)
            return f"People simulated from {model} are like these in their {matched}."
        return f"People simulated from {model} are unlike these in their {in_words(map(_as_a_miss, missed))}."

    def count(self, case: Row) -> str:
        """The people in one group, if it is one."""
        table, names = self.record.predictors, case["predictor"].split(":")
        if not {*names} <= {*table}:
            return ""
        labels = table[names].map(lambda x: x if isinstance(x, str) else f"{x:g}").agg(", ".join, axis=1)
        return str(table.iloc[:, 0][labels == case["at"]].nunique() or "")

    def about(self, subject: str, condition: str) -> str:
        """A person's condition, and those of their predictors that never change."""
        table = self.record.predictors
        own = table[table.iloc[:, 0] == subject].iloc[:, 1:]
        same = {name: x.iloc[0] for name, x in own.items() if x.nunique() == 1}
        labels = (x if isinstance(x, str) else f"{name} {x:g}" for name, x in same.items())
        return ", ".join(dict.fromkeys([condition, *labels]))

    def of_parameters(self) -> Iterator[str]:
        """Which of the model's own medians the data leave open, and what they determine in their place."""

        def own(table: str) -> list[Row]:
            return [x for x in self.rows(table) if not x["parameter"].startswith(PREFIX)]

        unknown = [x for x in own("parameters") if isnan(x["median"])]
        if is_open := [x["parameter"] for x in unknown if "open" in (x["low_end"], x["high_end"])]:
            yield f"These data do not pin down the median of {in_words(is_open, 'or')}."
        for x in own("combinations"):
            yield f"They put {x['parameter']} at {stated(*value(x))}."

    def of_starts(self) -> str:
        if apart := list(map(self.name, self.record.ranking.query(f"starts_apart > {APART}")["model"])):
            return f"The two starts of the search disagreed for {some(apart)}, so a better fit may exist."
        return ""

    @property
    def failed_ends(self) -> int:
        tables = "parameters", "explanations", "effects", "medians"
        return sum(has_failed(x) for table in tables for x in self.rows(table))

    @property
    def close_calls(self) -> list[str]:
        """The models that are worse by so little that another seed could undo it."""
        rows = self.record.ranking.dropna(subset="viewing").query("verdict == 'worse'")
        return [self.name(x) for x in rows["model"][rows["low"] < LUCK * self.record.people]]


def _few(names: list[str]) -> str:
    return in_words(names) if len(names) <= MOST_EFFECTS + 1 else f"{len(names)} other parameters"


def _as_a_miss(row: Row) -> str:
    if row["measure"].startswith("spread"):
        return (
            f"{row['measure']} (an SD of {number(row['learners'])} against the real {number(row['people'])})"
        )
    return f"{row['measure']} (off by {number(row['gap'])}, where chance gives {number(row['usual_gap'])})"


def opening(record: PopulationRecord, names: Names) -> Opening:
    finding = Finding(record, lambda label: names[label].short)
    differences = list(finding.of_differences())
    of_models = [finding.of_models()] if len(names) > 1 or not differences else []
    sentences = [*differences, *of_models, finding.of_adequacy(), *finding.of_parameters()]
    return Opening(sentences[0], sentences[1:], _step(finding), list(_worries(finding)))


def _step(finding: Finding) -> str:
    if finding.explanations:
        return "Report every explanation that stands."
    if finding.tests:
        return "Next, check the study’s power with fitkit recover."
    if finding.record.ranking["verdict"].ne("worse").sum() > 1:
        return "To decide, fit more people or another design."
    return "Next, look at its parameters."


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
    if missed := [x["measure"] for x in finding.checks if x["p"] < ALPHA]:
        what = f"The best model misses people’s {in_words(missed)}."
        yield Worry(what, "Its parameters may not mean what their names say.", "curves")
    if count := finding.failed_ends:
        what = f"The search for the ends of {counted(count, 'interval')} ran out of draws."
        yield Worry(what, "Raise --learners to find them.", "parameters")
    if close := finding.close_calls:
        what = f"The verdict on {some(close)} is so close that the luck of the search could undo it."
        yield Worry(what, "Run it again with another --seed.", "ranking")
    yield from (Worry(what, remedy, "parameters") for what, remedy in record.earlier_cautions)
    if what := finding.of_starts():
        yield Worry(what, "Check that another --seed gives the same answer.", "ranking")
    if left := (record.data.participants or 0) - record.people:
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
    if record.people < FEW:
        yield Worry(
            f"A population of {finding.people} is known only roughly.",
            "Check the design with fitkit recover --population.",
        )
