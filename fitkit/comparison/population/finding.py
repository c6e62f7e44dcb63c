"""What fitted populations say, in words that claim no more than the numbers support."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from fitkit.comparison.finding import ALPHA, some
from fitkit.errors import counted, in_words
from fitkit.fitting.population.formulas import DEGREE
from fitkit.records.population import PopulationRecord

PILED = 2  # a mean or SD of z beyond which most people are at an end of the range
LUCK = 30 / 72  # for each person: how far a seed can move a gap in log likelihood, if viewing is fitted
Row = dict[Any, Any]


def p_value(p: float) -> str:
    """With its sign. One just under .05 must not be rounded up to it."""
    return "< .001" if p < 0.001 else f"= {min(p, 0.049) if p < ALPHA else p:.3f}".replace("0.", ".", 1)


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
            level = f" ({x['level']})" * (
                sum(y["parameter"] == x["parameter"] and y["predictor"] == x["predictor"] for y in effects)
                > 1
                and bool(x["level"])
            )
            verb = "depends" if x["p"] < ALPHA else "does not clearly depend"
            corrected = ", corrected" * (not x["fitted"])
            yield (
                f"In {self.name(self.leader)}, {x['parameter']} {verb} on {x['predictor']}{level} (p "
                f"{p_value(x['p'])}{corrected}){self._medians(x)}."
            )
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
        if not effect["fitted"]:  # then they are too rough to quote
            return ""
        cases = self.rows("medians", parameter=effect["parameter"], predictor=effect["predictor"])
        words = [f"{x['median']:.3g} {'at' if ' SD (' in x['at'] else 'for'} {x['at']}" for x in cases]
        return f": its median is {in_words(words)}" if len(words) <= 4 else ""

    def of_doubts(self) -> Iterator[str]:
        """A clear effect may belong to another parameter. Where none is clear, two may hide each other."""
        effects, said = self.rows("effects"), set()
        if len({x["parameter"] for x in effects if x["p"] < ALPHA and not x["fitted"]}) > 1:
            yield "Each parameter was tried alone, so one true effect may be showing in several."
        for x in [x for x in effects if x["p"] < ALPHA] or [
            x for x in effects if x["p_uncorrected"] < 0.2 or effects[1:]
        ]:
            rivals = [
                y
                for y in x["like"].split(", ")
                if y and frozenset((x["parameter"], y, x["predictor"])) not in said
            ]
            said |= {frozenset((x["parameter"], y, x["predictor"])) for y in rivals}
            if rivals:
                yield (
                    f"These data cannot tell an effect of {x['predictor']} on {x['parameter']} from one on "
                    f"{' or '.join(rivals)}."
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

    def __str__(self) -> str:
        best, ranking = self.best, self.record.ranking
        sentences = [
            self.of_models(),
            f"Its log marginal likelihood is {best['log_likelihood']:,.1f}, with a Monte Carlo error of "
            f"{best['log_likelihood_se']:.1f}.",
            *self.of_effects(),
            *list(self.of_doubts())[:2],
        ]
        if self.piled:
            sentences.append(
                f"Most people lie at a bound of {some(self.piled)}, so do not trust the median of any "
                f"parameter that trades with {'them' if self.piled[1:] else 'it'}."
            )
        if restless := list(ranking["model"][~ranking["settled"]]):
            sentences.append(f"The estimate has not settled for {some(restless)}.")
        if close := self.close_calls:
            sentences.append(f"Another --seed could undo the verdict on {some(close)}.")
        if self.record.failed:
            sentences.append(f"{in_words(self.record.failed)} could not be fitted.")
        return " ".join(sentences)
