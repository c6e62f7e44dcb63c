"""The recovery of populations: whether a design can tell models apart, and find an effect of a given size."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from fitkit.analyses.population.estimates import Estimates
from fitkit.analyses.population.fit import PopulationFit, fit_populations, profile_populations, work_in
from fitkit.analyses.population.formulas import ALL, CONDITION, predictor_table, predictors_in, read_formulas
from fitkit.analyses.population.predictors import conditions_of, rows_in
from fitkit.analyses.population.problem import PopulationProblem, build_population_problems
from fitkit.analyses.population.quantities import Combination, Quantity
from fitkit.analyses.population.ranking import ranked
from fitkit.analyses.recovery.problem import USUAL_N, Contender, Contests, simulator_for
from fitkit.analyses.recovery.true_values import sampled
from fitkit.arrays import Array
from fitkit.contract.model import Model
from fitkit.data.dataset import Dataset
from fitkit.data.load import load
from fitkit.data.subsets import stand_ins
from fitkit.errors import InputError, listed, quietly, successes, unknown
from fitkit.fitting.space import LAPSE, Space
from fitkit.gaze.protocol import PRECISION, PREFIX
from fitkit.likelihood.building import uses_viewing
from fitkit.options import Options
from fitkit.runs.timing import Work
from fitkit.runs.workers import Workers
from fitkit.simd.streams import random_key, uniform
from fitkit.simulation.cohort import Cohort
from fitkit.simulation.trials import as_people, names_of, trials_of

USUAL_SDS = 0.4, 0.2  # of each z between people and within them, where there are no data to fit it to


class WholePopulations:
    unit = "cohort"
    precision: float | None = None  # each person has their own

    def __init__(
        self, models: Sequence[str | Model], data: Dataset, options: Options, workers: Workers,
        sizes: list[int], fitted: bool, cohorts: int, effect_size: float,
    ) -> None:  # fmt: skip
        self.options, viewing = options, uses_viewing(data, options)
        self.simulator, self.spaces = simulator_for(models, data, options, viewing)
        self.sizes = sizes or [len(data.subjects) // len(data.conditions) or USUAL_N]
        self.parts = ["error", "viewing"][: 1 + viewing]
        self.models, self.data, self.workers, self.fitted = models, data, workers, fitted
        self.cohorts, self.effect_size = cohorts, effect_size

    @cached_property
    def _predictors(self) -> tuple[pd.DataFrame, list[str]]:
        """The real people's, for each learner; and those that the data lack, for which groups are made up."""
        data, formulas = self.data, read_formulas(self.options.effect)
        headers = list(data.traits.headers.values()) if data.traits else []
        names = [x for x in predictors_in((x.terms for x in formulas), headers) if x.casefold() != CONDITION]
        if lacking := [x for x in names if not (data.traits and x in data.traits)]:
            for name in lacking:
                if get_close_matches(name, headers, cutoff=0.8):
                    raise InputError(
                        f"--effect: {unknown('column', name, headers)} To plan for groups that these data "
                        "lack, give the predictor a name unlike any column's."
                    )
            logging.getLogger("fitkit").warning(
                f"{data.name} has no {' or '.join(lacking)}, so each condition is split into two equal "
                "groups, a and b."
            )
        if not data.traits:
            return pd.DataFrame(index=range(len(data.condition))), lacking
        real = predictor_table(data, [x for x in names if x not in lacking])
        complete = real.reset_index(drop=True)[
            real.notna().all(axis=1).groupby(level=0).transform("all").array
        ]
        if not len(complete):
            raise InputError(f"--effect: nobody has a value of every predictor: {listed(real)}.")
        return complete, lacking

    def _people(self, size: int) -> tuple[Array, Array, pd.DataFrame]:
        """Whom each simulated learner replays, which person they are, and their predictors.

        Their predictors span the real people's evenly.
        """
        real, lacking = self._predictors
        replayed, person = stand_ins(self.data, real.sort_values(list(real.columns)).index.to_numpy(), size)
        made_up = {x: np.array(["a", "b"])[person >> i & 1] for i, x in enumerate(lacking)}
        return replayed, person, real.loc[replayed].assign(**made_up)

    def _simulated(
        self, space: Space, size: int, values: Mapping[str, Array], *name: object
    ) -> list[PopulationProblem]:
        """Every model's problem on learners with these values. They have the defaults of any others."""
        replayed, person, predictors = self._people(size)
        stream = uniform(random_key(self.options.seed, *name), np.arange(len(replayed)))
        cohort = Cohort(self.simulator.experiment, replayed, stream)
        usual = {x: np.full(len(replayed), value) for x, value in space.values({}).items()}
        agent = space.agent_for_each(stream, usual | dict(values))
        table = trials_of(cohort, agent, self.simulator.options, self.simulator.precision)
        with quietly():
            data = load(as_people(table, person, predictors))
            return build_population_problems(self.models, data, self.options.blinded(*name))[0]

    @cached_property
    def _pilots(self) -> dict[int, list[PopulationProblem]]:
        """At each size. They check the formulas, and show what each effect multiplies."""
        return {n: self._simulated(self.spaces[0], n, {}, "pilot") for n in self.sizes}

    def cost(self) -> tuple[int, list[Work]]:
        fits, problems = self.cohorts * len(self.spaces), [x for own in self._pilots.values() for x in own]
        work = [work_in(x, fits + self.cohorts * bool(x.named)) for x in problems]
        return (fits * len(self.sizes) + self.fitted) * len(self.spaces), work

    @cached_property
    def _real(self) -> dict[str, dict[str, Array]]:
        """Each parameter's mean z and its SDs in the real people, apart from any effects that they have."""
        options = self.options.replace(effect=()) if self._predictors[1] else self.options
        problems = build_population_problems(self.models, self.data, options)[0]
        found = {}
        for x, fit in zip(problems, successes(fit_populations(problems, self.workers)), strict=True):
            rows = np.vstack(
                [
                    fit.peak.vector[: len(x.free)],
                    x.distribution.sds(fit.peak.vector)[: 1 + x.distribution.within],
                ]
            )
            found[x.space.label] = {p.name: own for p, own in zip(x.free, rows.T, strict=True)}
        return found

    def _medians(self, space: Space, stated: dict[str, float], number: int) -> dict[str, float]:
        """Those that do not come from a fit. Only the model's own parameters are ever sampled."""
        if self.fitted:
            return stated
        usual = {
            p.name: p.default
            for p in space.free
            if p.name in (LAPSE.name, space.model.lapse) or p.name.startswith(PREFIX)
        }
        if self.simulator.precision and PRECISION in space.parameters:
            usual[PRECISION] = self.simulator.precision
        return sampled(self.simulator, space, usual | stated, number)

    def _truth(self, pilot: PopulationProblem, medians: dict[str, float]) -> Array:
        """A population's vector. An effect's size is between two groups, or for one SD of a covariate."""
        distribution, real = pilot.distribution, self._real[pilot.space.label] if self.fitted else {}
        vector, sds = np.zeros(distribution.size), np.tile(USUAL_SDS, (len(pilot.free), 1))
        for j, p in enumerate(pilot.free):
            if p.name in real:
                vector[j], *fitted = real[p.name]
                if not distribution.shared[j]:  # where the usual SD is still the unit of an effect's size
                    sds[j, : len(fitted)] = fitted
            if p.name in medians:
                vector[j] = ndtri(np.clip(p.position(medians[p.name]), 0.01, 0.99))
        vector[distribution.log_sds] = np.log(sds.T[: 1 + distribution.within]).ravel()
        named = replace(pilot, formulas=[x for x in pilot.formulas if ALL not in x.parameters])
        for j, i in named.named:  # those of `all` are tested, but have no true effect
            variables = named.regressors.predictors[i].variables
            for k in next(x.columns for x in pilot.regressors.predictors if x.variables == variables):
                values = distribution.columns[:, k]
                step = np.ptp(values) if len(set(values)) == 2 else values.std()
                vector[distribution.effects[j, k]] = self.effect_size * sds[j, 0] * values.std() / step
        return vector

    def contests(self, space: Space, size: int, stated: dict[str, float]) -> Contests:
        pilot = next(x for x in self._pilots[size] if x.space.label == space.label)
        replayed, person, _ = self._people(size)
        rows = rows_in(pilot.predictors, names_of(person), conditions_of(self.data)[replayed])
        truths, cohorts = [], []
        for i in range(self.cohorts):
            name = "recover", space.label, size, i
            truths.append(self._truth(pilot, self._medians(space, stated, i)))
            rng = np.random.default_rng(int(random_key(self.options.seed, "z", *name) * 2**53))
            z = pilot.distribution.draw(truths[-1], 1, rng)[0, rows]
            cohorts.append(self._simulated(space, size, pilot.values_at(z), *name))

        problems = [x for own in cohorts for x in own]
        results = zip(problems, fit_populations(problems, self.workers, for_report=False), strict=True)
        fits = {x: fit for x, fit in results if isinstance(fit, PopulationFit)}
        own = {x: fit for x, fit in fits.items() if x.space.label == space.label and x.named}
        tests = dict(zip(own, profile_populations(own, self.workers, for_report=False), strict=True))
        for truth, cohort in zip(truths, cohorts, strict=True):
            fitted, contenders = {x.space.label: x for x in cohort if x in fits}, []
            for row in ranked({x: fits[x] for x in fitted.values()}).to_dict("records") if fitted else ():
                x, scores = (
                    fitted[row["model"]],
                    {"log_likelihood": row["log_likelihood"], "aic": -2 * row["score"]},
                )
                estimates = tests.get(x)
                effects = _beside_truth(estimates, pilot, truth) if isinstance(estimates, Estimates) else []
                contenders.append(
                    Contender(
                        row["model"], scores, row["verdict"], _medians_at(x, fits[x].peak.vector), effects
                    )
                )
            yield _medians_at(pilot, truth), contenders


def _medians_at(problem: PopulationProblem, vector: Array) -> dict[str, float]:
    places = problem.distribution.places(vector[: len(problem.free)])
    return {p.name: p.at(x) for p, x in zip(problem.free, places, strict=True)}


def _beside_truth(estimates: Estimates, pilot: PopulationProblem, truth: Array) -> list[dict[Any, Any]]:
    """Each effect's test, with its true value and the test of any difference with its predictor."""
    true = [
        Quantity.of(pilot, Combination((j,)), *predictor.terms_of(contrast)).value(truth)
        for j, predictor in ((j, pilot.regressors.predictors[i]) for j, i in pilot.named)
        for contrast in predictor.contrasts
    ]
    first = estimates.effects["predictor"].map(estimates.joint_tests.set_index("predictor")["p"])
    return estimates.effects.assign(true=np.round(true, 12), p_differ=first).to_dict("records")
