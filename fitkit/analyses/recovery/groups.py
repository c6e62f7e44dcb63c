"""The recovery of fits to whole cohorts."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from fitkit.analyses.group.fit import fit_each, refit
from fitkit.analyses.group.fit_record import FitRecord
from fitkit.analyses.group.problem import build_problems, problems_on
from fitkit.analyses.group.ranking import ranked
from fitkit.analyses.group.record import ComparisonRecord
from fitkit.analyses.group.searching.cost import work_in
from fitkit.analyses.recovery.problem import USUAL_N, Contender, Contests, simulator_for
from fitkit.analyses.recovery.true_values import sampled
from fitkit.contract.model import Model
from fitkit.data.dataset import Dataset
from fitkit.errors import quietly, successes
from fitkit.fitting.space import Space
from fitkit.options import Options
from fitkit.runs.timing import Work
from fitkit.runs.workers import Workers


class Groups:
    unit = "cohort"

    def __init__(
        self, models: Sequence[str | Model], data: Dataset, options: Options, workers: Workers,
        sizes: list[int], fitted: bool, cohorts: int,
    ) -> None:  # fmt: skip
        if data.has_people:
            self.problems = build_problems(models, data, options)
            self.simulator = self.problems[0].simulator
        else:  # a pilot shows what every cohort's problems will be like
            self.simulator, (space, *_) = simulator_for(models, data, options, data.is_viewed)
            with quietly():
                pilot = self.simulator.run(space.agent(space.values({})), USUAL_N, "pilot")
                self.problems = build_problems(models, pilot, options)
        self.counts = None if sizes or not data.has_people else self.problems[0].observed.sizes
        self.sizes = sizes or [USUAL_N if self.counts is None else round(self.counts.mean())]
        self.spaces, self.parts = [x.space for x in self.problems], list(self.problems[0].observed.weights)
        self.workers, self.fitted, self.cohorts, self.precision = (
            workers,
            fitted,
            cohorts,
            self.simulator.precision,
        )

    def cost(self) -> tuple[int, list[Work]]:
        work = self.problems * (len(self.sizes) * len(self.problems) * self.cohorts + self.fitted)
        return len(work), list(work_in([(x, x) for x in work]))

    @cached_property
    def _real(self) -> dict[str, dict[str, float]]:
        return {fit.model: fit.params for fit in successes(fit_each(self.problems, self.workers))}

    def contests(self, space: Space, size: int, stated: dict[str, float]) -> Contests:
        if self.fitted:
            true_values = [space.values(self._real[space.label] | stated)] * self.cohorts
        else:
            true_values = [sampled(self.simulator, space, stated, i) for i in range(self.cohorts)]
        counts, problems = size if self.counts is None else self.counts, []
        with quietly():
            for i, true in enumerate(true_values):
                cohort = self.simulator.run(space.agent(true), counts, "recover", space.label, i)
                options = self.simulator.options.blinded(space.label, i)
                problems.append(problems_on([replace(x, options=options) for x in self.problems], cohort))
        results = iter(
            refit([x for own in problems for x in own], self.workers, f"{space.label}, n = {size}")
        )
        for true, own in zip(true_values, problems, strict=True):
            fits = {x: fit for x in own if isinstance(fit := next(results), FitRecord)}
            yield true, list(_contenders(ranked(fits, self.workers)[0])) if fits else []


def _contenders(comparison: ComparisonRecord) -> Iterator[Contender]:
    for fit, standing in zip(comparison.best_first, comparison.standings, strict=True):
        scores = {"sse": fit.sse, "expected_sse": fit.expected_sse}
        yield Contender(fit.model, scores, standing.verdict, fit.params)
