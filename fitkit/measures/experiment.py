"""What was done to people, in the form that measuring them and simulating them both need."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, permutations

import numpy as np
import pandas as pd

from fitkit.arrays import Array
from fitkit.contract.learners import Design
from fitkit.data.dataset import Dataset, Sequences
from fitkit.data.roles import irrelevant_dimensions
from fitkit.data.scale import span_of
from fitkit.data.trials.areas import area_names
from fitkit.embedding import MANY_DIMENSIONS
from fitkit.errors import InputError, unknown
from fitkit.measures.continuation import continued
from fitkit.measures.probes import Probes
from fitkit.measures.relabelling import is_relabelled
from fitkit.measures.statistics import Statistic, ratio_name, statistics_for
from fitkit.options import Options

FINEST = 1e-2  # the least span of a dimension, as a share of its largest value, that single precision suits
SURE_TO_OCCUR = 16  # trials to expect, at which the chance of having none is about 1 in 10 million


@dataclass(frozen=True, eq=False)
class Experiment:
    dataset: Dataset
    sequences: Sequences  # continued to the longest that the criterion allows
    given_row: Array  # each row's place in the dataset's own sequences; -1 for one that was added
    blocks: int
    fitted_blocks: int  # the curves end here
    pairs: dict[tuple[int, int], list[int]]  # pairs of dimensions, each with the conditions that compare it

    @classmethod
    def of(cls, dataset: Dataset, options: Options) -> "Experiment":
        sequences, given_row = continued(dataset)
        blocks = int(sequences.block.max()) + 1
        if (options.blocks or 0) > blocks:
            raise InputError(f"[fit] blocks is {options.blocks}, but the data have only {blocks}.")
        return cls(dataset, sequences, given_row, blocks, options.blocks or blocks, _pairs(dataset, options))

    @cached_property
    def design(self) -> Design:
        data = self.dataset
        ranges = tuple(
            (0.0, 1.0) if name in data.cues else (float(values.min()), float(values.max()))
            for name, values in zip(data.dimension_names, data.stimuli.T, strict=True)
        )
        nominal = tuple(bool(dimension.levels) for dimension in data.dimensions)
        items = int(np.diff(self.taught[1]).max())
        areas = () if self.exposure is None else area_names(data.study.viewing)
        physical = tuple(x.name for x in data.roles.physical) if data.roles else ()
        prototypes = data.prototypes.each if data.prototypes else {}
        return Design(
            data.dimension_names,
            nominal,
            ranges,
            data.categories,
            data.conditions,
            items,
            data.cues,
            areas,
            physical,
            is_relabelled(data),
            self.probes is not None,
            data.pictures.embedding if data.pictures else None,
            _span(data),
            tuple((x, tuple(map(tuple, own.tolist()))) for x, own in prototypes.items()),
        )

    @cached_property
    def padded_columns(self) -> list[Array]:
        """Each row's block, stimulus and category, and last those of a row of padding."""
        rows = self.sequences
        block, category = (np.append(x, -1).astype(np.int32) for x in (rows.block, rows.category))
        return [block, np.append(rows.stimulus, rows.stimulus[-1]), category]

    @cached_property
    def suits_single_precision(self) -> bool:
        """Whether its rounding would be slight beside the span of each dimension."""
        return not any(0 < np.ptp(x) < FINEST * np.abs(x).max() for x in self.dataset.stimuli.T)

    @cached_property
    def probes(self) -> Probes | None:
        return Probes.of(self.dataset, self.sequences, self.given_row)

    @cached_property
    def physical(self) -> Array:
        """(dimensions, learners): the physical dimension that each of the data's stands for."""
        data = self.dataset
        return (
            data.roles.order.T if data.roles else np.indices((len(data.dimensions), len(data.condition)))[0]
        )

    @cached_property
    def irrelevant(self) -> dict[str, list[str]]:
        return irrelevant_dimensions(self.dataset)

    @cached_property
    def exposure(self) -> Array | None:
        """(dimensions, areas, learners): the share of a learner's trials on which a dimension was in an area.

        Where that is unknown the shares are even. It is None unless the study counterbalanced the areas.
        """
        data = self.dataset
        area = data.behaviour.area if data.behaviour else None
        if area is None:
            return None
        trials = np.zeros((len(data.dimensions), len(area_names(data.study.viewing)), len(data.condition)))
        row, dimension = np.nonzero(area >= 0)
        np.add.at(trials, (dimension, area[row, dimension], data.sequences.learner[row]), 1)
        trials += ~trials.any(axis=1, keepdims=True)
        return np.asarray(trials / trials.sum(axis=1, keepdims=True))

    @cached_property
    def contrasts(self) -> tuple[Array, Array]:
        """Each stimulus's standardised contrasts (conditions, stimuli, contrasts), and the dimension of each.

        A numeric dimension has one, which is linear. A nominal one has one fewer than its values. They are
        standardised over each condition's training trials, and are 0 where they do not vary there.
        """
        return self._contrasts(self.sequences.block >= 0)

    @cached_property
    def test_contrasts(self) -> tuple[Array, Array]:
        """The same, over the test trials."""
        return self._contrasts(self.sequences.block < 0)

    def _contrasts(self, counted: Array) -> tuple[Array, Array]:
        data, rows = self.dataset, self.sequences
        shown = np.zeros((len(data.conditions), len(data.stimuli)))
        np.add.at(shown, (data.condition[rows.learner], rows.stimulus), counted)
        if data.pictures or (len(data.dimensions) > MANY_DIMENSIONS and not data.has_viewing):
            return np.zeros((*shown.shape, 1)), np.zeros(1, int)  # since nothing is measured by dimension
        columns, owners = [], []
        for d, (dimension, values) in enumerate(zip(data.dimensions, data.stimuli.T, strict=True)):
            codes = (
                values[:, None] == np.arange(1, len(dimension.levels))
                if dimension.levels
                else values[:, None]
            )
            columns.append([_standardised(codes, counts / max(counts.sum(), 1)) for counts in shown])
            owners += [d] * codes.shape[1]
        return np.concatenate(columns, axis=-1), np.array(owners, int)

    def design_with(self, dimensions: Array) -> Design:
        """As it is for learners whose stimuli have only these dimensions."""
        whole, own = self.design, dimensions.tolist()
        names = tuple(whole.dimensions[d] for d in own)
        return replace(
            whole,
            dimensions=names,
            nominal=tuple(whole.nominal[d] for d in own),
            ranges=tuple(whole.ranges[d] for d in own),
            cues=tuple(name for name in whole.cues if name in names),
            prototypes=tuple(
                (x, tuple(tuple(z[d] for d in own) for z in each)) for x, each in whole.prototypes
            ),
        )

    @cached_property
    def statistics(self) -> dict[str, Statistic]:
        data = self.dataset
        learners = self.sequences.learner[self.probes.partner >= 0 if self.probes else slice(0)]
        tested = np.unique(data.condition[learners]).tolist()
        return statistics_for(data.dimension_names, self.pairs, bool(data.study.criterion), tested)

    @cached_property
    def applies(self) -> Array:
        """(conditions, statistics): whether each is measured."""
        every = np.arange(len(self.dataset.conditions))
        where = (every if x.conditions is None else x.conditions for x in self.statistics.values())
        return np.column_stack([np.isin(every, conditions) for conditions in where])

    @cached_property
    def most_trials(self) -> Array:
        """The longest training in each condition."""
        lengths = np.bincount(self.sequences.learner, weights=self.sequences.block >= 0)
        return pd.Series(lengths).groupby(self.dataset.condition).max().to_numpy()

    @cached_property
    def _taught(self) -> tuple[Array, Array, Array]:
        return self.sequences.taught(len(self.dataset.stimuli), len(self.dataset.categories))

    @cached_property
    def taught(self) -> tuple[Array, Array]:
        """The distinct stimuli on which each learner gets feedback, and where each learner's list starts."""
        learner, stimulus, _ = self._taught
        return stimulus, np.append(0, np.bincount(learner).cumsum())

    @property
    def lessons(self) -> Array:
        """(taught stimuli, categories): how often each is taught to its learner as each category."""
        return self._taught[2]

    @cached_property
    def fewest_learners(self) -> int:
        """In a condition, for every figure by stimulus to rest on some trials however they are drawn."""
        shown = (x.numbers["shown"].min() for x in self.dataset.by_item.values())
        return min(int(np.ceil(SURE_TO_OCCUR / min(shown, default=SURE_TO_OCCUR))), 10_000)

    @cached_property
    def test_items(self) -> Array:
        """Each (condition, stimulus) that is tested, as condition × the number of stimuli + stimulus."""
        rows, data = self.sequences, self.dataset
        return np.unique((data.condition[rows.learner] * len(data.stimuli) + rows.stimulus)[rows.block < 0])


def _span(data: Dataset) -> float:
    """As in `Design`."""
    coordinates = data.stimuli[:, [not x.levels for x in data.dimensions]]
    if data.pictures:
        coordinates = data.pictures.embedding.coordinates
    if data.study.stimuli.rescale or coordinates.shape[1] <= MANY_DIMENSIONS:
        return 1
    return float(f"{span_of(coordinates):.2g}")


def _standardised(codes: Array, shares: Array) -> Array:
    """Orthonormal columns with the same span, when each row has this share of the weight."""
    centred = codes - shares @ codes
    variances, axes = np.linalg.eigh(centred.T * shares @ centred)
    varies = variances > 1e-12 * (shares @ np.square(codes, dtype=float)).sum()
    return np.asarray(centred @ axes * varies / np.sqrt(np.where(varies, variances, 1)))


def redundant_pairs(dataset: Dataset, condition: int) -> list[tuple[int, int]]:
    """The pairs of dimensions that carry the same information on a condition's training stimuli."""
    learner, stimulus = (dataset.sequences.lessons[x].to_numpy() for x in ("learner", "stimulus"))
    shown = dataset.stimuli[np.unique(stimulus[dataset.condition[learner] == condition])]
    # Numbered by first appearance, the values of two such dimensions are equal.
    alike: dict[bytes, list[int]] = {}
    for i, column in enumerate(shown.T):
        codes = pd.factorize(column)[0]
        if codes.any():
            alike.setdefault(codes.tobytes(), []).append(i)

    def by_design(a: int, b: int) -> bool:
        """Measurements that never repeat match one to one by accident, unless they lie on a line."""
        nominal = dataset.dimensions[a].levels and dataset.dimensions[b].levels
        repeats = len(np.unique(shown[:, a])) < len(shown)
        return bool(nominal or repeats or abs(np.corrcoef(shown[:, a], shown[:, b])[0, 1]) > 1 - 1e-9)

    return [pair for group in alike.values() for pair in combinations(group, 2) if by_design(*pair)]


def _pairs(dataset: Dataset, options: Options) -> dict[tuple[int, int], list[int]]:
    """Those that the study names, those that its figures report, and the redundant ones."""
    names, pairs = dataset.dimension_names, dict[tuple[int, int], list[int]]()
    for condition, named in options.pairs.items():
        if condition not in dataset.conditions:
            raise InputError(f"[fit] pairs: {unknown('condition', condition, dataset.conditions)}")
        for name in {name for pair in named for name in pair} - set(names):
            raise InputError(f"[fit] pairs: {unknown('dimension', name, names)}")
    figures = dataset.figures and dataset.figures.individuals
    for c, condition in enumerate(dataset.conditions):
        own = [(names.index(a), names.index(b)) for a, b in options.pairs.get(condition, ())]
        if figures is not None:
            own += [
                p
                for p in permutations(range(len(names)), 2)
                if (condition, ratio_name(names[p[0]], names[p[1]])) in figures.index
            ]
        own += [pair for pair in redundant_pairs(dataset, c) if pair[::-1] not in own]
        for pair in dict.fromkeys(own):
            pairs.setdefault(pair, []).append(c)
    return pairs
