"""The recovery of populations: whether a design can tell models apart, and find an effect of a given size."""

import logging
from collections.abc import Sequence
from difflib import get_close_matches
from functools import cached_property, partial

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from fitkit.analyses.population.estimates import Estimates
from fitkit.analyses.population.fit import PopulationFit, fit_populations
from fitkit.analyses.population.formulas import CONDITION, predictor_table, predictors_in, read_formulas
from fitkit.analyses.population.particles.integral import integrate, stage_lengths
from fitkit.analyses.population.particles.proposal import LikelihoodApproximation
from fitkit.analyses.population.problem import PopulationProblem, build_population_problems
from fitkit.analyses.population.ranking import ranked
from fitkit.analyses.recovery.problem import USUAL_N, Contender, Contests, simulator_for
from fitkit.analyses.recovery.true_values import sampled
from fitkit.arrays import Array
from fitkit.contract.model import Model
from fitkit.data.dataset import Dataset
from fitkit.data.load import load
from fitkit.data.subsets import strata
from fitkit.errors import InputError, listed, quietly, successes, unknown
from fitkit.fitting.space import LAPSE, Space
from fitkit.gaze.protocol import PRECISION, PREFIX
from fitkit.likelihood.building import uses_viewing
from fitkit.options import Options
from fitkit.runs.timing import Work
from fitkit.runs.workers import Workers
from fitkit.simd.streams import random_key, uniform
from fitkit.simulation.cohort import Cohort
from fitkit.simulation.trials import trials_of

USUAL_SD = 0.4  # of each z between people, where there are no data to fit it to
# For each person in a whole fit, by whether it has viewing or hidden randomness.
PARTICLES = {False: 25_000, True: 100_000}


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
        complete = real.loc[list(data.subjects)].reset_index(drop=True).dropna()
        if not len(complete):
            raise InputError(f"--effect: nobody has a value of every predictor: {listed(real)}.")
        return complete, lacking

    def _people(self, size: int) -> tuple[Array, Array, pd.DataFrame]:
        """Whom each simulated learner replays, and which person they are; and each person's predictors.

        A person does all the conditions of a real one. Their predictors span the real people's evenly.
        """
        (real, lacking), condition = self._predictors, self.data.condition
        in_condition, people = np.bincount(condition[real.index]), []
        # Each group is the learners (people, conditions) of those who did the same ones. A design has no
        # people.
        for group in strata(self.data) if self.data.subjects else np.arange(len(condition))[:, None, None]:
            usable = group[np.isin(group[:, 0], real.index)]
            if len(usable):
                in_order = real.loc[usable[:, 0]].reset_index(drop=True).sort_values(list(real.columns)).index
                count = max(round(size * len(usable) / in_condition[condition[usable[0]]].mean()), 1)
                places = (np.arange(count) + 0.5) / count
                people += list(usable[in_order[(places * len(usable)).astype(int)]])
        replayed, person = np.concatenate(people), np.repeat(np.arange(len(people)), [len(x) for x in people])
        by_condition = np.argsort(condition[replayed], kind="stable")
        made_up = {x: np.array(["a", "b"])[np.arange(len(people)) >> i & 1] for i, x in enumerate(lacking)}
        predictors = real.loc[[x[0] for x in people]].reset_index(drop=True).assign(**made_up)
        return replayed[by_condition], person[by_condition], predictors

    def _simulated(self, space: Space, size: int, z: Array, *name: object) -> list[PopulationProblem]:
        """Every model's problem on people with these z, of shape (people, free parameters)."""
        replayed, person, predictors = self._people(size)
        stream = uniform(random_key(self.options.seed, *name), np.arange(len(replayed)))
        cohort = Cohort(self.simulator.experiment, replayed, stream)
        places = ndtr(np.broadcast_to(z, (len(predictors), len(space.free))))[person]
        agent = space.agent_for_each(stream, space.at_each(places))
        table = trials_of(cohort, agent, self.simulator.options, self.simulator.precision)
        whose = person[table["subject"].str.removeprefix("sim").astype(int).to_numpy() - 1]
        columns = {str(x): values.to_numpy()[whose] for x, values in predictors.items()}
        with quietly():
            data = load(table.assign(subject=np.strings.add("sim", (whose + 1).astype(str)), **columns))
            return build_population_problems(self.models, data, self.options.blinded(*name))[0]

    @cached_property
    def _pilots(self) -> dict[int, list[PopulationProblem]]:
        """At each size. They check the formulas, and show what each effect multiplies."""
        return {n: self._simulated(self.spaces[0], n, _z(self.spaces[0], {}), "pilot") for n in self.sizes}

    def cost(self) -> tuple[int, list[Work]]:
        fits, work = self.cohorts * len(self.spaces), []
        for problem in (x for own in self._pilots.values() for x in own):
            person = problem.people[0]
            prior = problem.distribution.priors(np.zeros(problem.distribution.size))[0]
            proposal = LikelihoodApproximation.flat(len(prior.sd)).proposal(prior)
            once = partial(
                integrate, person, prior, proposal, [1000] * len(stage_lengths(person)), person.rng()
            )
            particles = PARTICLES[person.random or person.viewing] * problem.effort * len(problem.people)
            work.append(Work(once, fits * particles / 1000))
        return (fits * len(self.sizes) + self.fitted) * len(self.spaces), work

    @cached_property
    def _real(self) -> dict[str, dict[str, tuple[float, float]]]:
        """Each parameter's mean and SD of z in the real people, with no effects."""
        problems = build_population_problems(self.models, self.data, self.options.replace(effect=()))[0]
        fits = zip(problems, successes(fit_populations(problems, self.workers)), strict=True)
        return {
            x.space.label: {y["parameter"]: (y["z_mean"], y["z_sd"]) for y in Estimates(x, fit).parameters()}
            for x, fit in fits
        }

    def _truth(self, space: Space, stated: dict[str, float], number: int) -> tuple[Array, Array]:
        """Each free parameter's mean and SD of z. Only the model's own parameters are ever sampled."""
        if self.fitted:
            mean, sd = np.reshape(
                [self._real[space.label].get(p.name, (0, USUAL_SD)) for p in space.free], (-1, 2)
            ).T
            return np.where([p.name in stated for p in space.free], _z(space, stated), mean), sd
        usual = {
            p.name: p.default
            for p in space.free
            if p.name in (LAPSE.name, space.model.lapse) or p.name.startswith(PREFIX)
        }
        usual |= (
            {PRECISION: self.simulator.precision}
            if self.simulator.precision and PRECISION in space.parameters
            else {}
        )
        return _z(space, sampled(self.simulator, space, usual | stated, number)), np.full(
            len(space.free), USUAL_SD
        )

    def _effects(self, space: Space, size: int, sd: Array) -> tuple[Array, list[float]]:
        """What the effects add to each person's z, and the true value of each coefficient."""
        problem = next(x for x in self._pilots[size] if x.space.label == space.label)
        shift, true = np.zeros((len(problem.people), len(space.free))), []
        order = np.argsort([int(x.person.name.removeprefix("sim")) for x in problem.people])
        for parameter, (_, _, values) in problem.effects:
            j = [p.name for p in space.free].index(problem.free[parameter].name)
            step = np.ptp(values) if len(set(values)) == 2 else values.std()  # between groups, or one SD
            true.append(self.effect_size * sd[j] / step)
            shift[:, j] += true[-1] * (values - values.mean())[order]
        return shift, true + [0.0 for x in problem.tried for _ in x.new]

    def contests(self, space: Space, size: int, stated: dict[str, float]) -> Contests:
        cohorts = []
        for i in range(self.cohorts):
            (mean, sd), name = self._truth(space, stated, i), ("recover", space.label, size, i)
            shift, effects = self._effects(space, size, sd)
            own = np.random.default_rng(
                int(random_key(self.options.seed, "z", *name) * 2**53)
            ).standard_normal(shift.shape)
            cohorts.append(
                (space.at(ndtr(mean)), effects, self._simulated(space, size, mean + shift + sd * own, *name))
            )
        results = iter(
            fit_populations([x for *_, own in cohorts for x in own], self.workers, for_report=False)
        )
        for true, effects, problems in cohorts:
            fits = {x: fit for x in problems if isinstance(fit := next(results), PopulationFit)}
            each, contenders = {x.space.label: Estimates(x, fit) for x, fit in fits.items()}, []
            for row in ranked(fits).to_dict("records") if fits else ():
                found, own_model = each[row["model"]], row["model"] == space.label
                medians = {x["parameter"]: x["median"] for x in found.parameters()}
                tests = (
                    [x | {"true": y} for x, y in zip(found.effects(), effects, strict=True)]
                    if own_model
                    else []
                )
                scores = {"log_likelihood": row["log_likelihood"], "aic": -2 * row["score"]}
                contenders.append(Contender(row["model"], scores, row["verdict"], medians, tests))
            yield true, contenders


def _z(space: Space, values: dict[str, float]) -> Array:
    places = [p.position(values.get(p.name, p.default)) for p in space.free]
    return np.asarray(ndtri(np.clip(places, 0.01, 0.99)))
