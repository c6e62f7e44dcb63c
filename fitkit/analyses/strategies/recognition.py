"""How often each strategy would be recognised on these stimuli, at these people's noise. The design is ours.

A simulated person meets the stimuli of a real window, and has the noise and lapses of its best bound.
Their own bound is a clear case of its kind: it parts the stimuli evenly, and a linear one is diagonal. Among
such bounds, it is the nearest to the real answers.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from fitkit.analyses.strategies.bounds import STRATEGIES, Bound, Strategy
from fitkit.analyses.strategies.fit import SIGNS, Family, Fits, fit_strategies
from fitkit.analyses.strategies.windows import Window
from fitkit.arrays import Array
from fitkit.fitting.verdict import SURE

PEOPLE = 100  # for each condition and strategy
USUAL_BIAS = 0.7  # where nobody guessed with one


def recognition(
    fitted: Sequence[tuple[Window, Fits]], family: Family, rng: np.random.Generator
) -> pd.DataFrame:
    """For each true strategy in one condition: the share that is called each, and that is `uncertain`."""
    bounded = [x for x in fitted if x[1].bounds[x[1].best].weights] or fitted
    biases = [fits.bounds[1].probability for _, fits in fitted if fits.best == 1] or [USUAL_BIAS]
    rows = []
    for strategy in STRATEGIES:
        called, uncertain = np.zeros(len(STRATEGIES)), 0
        for i in rng.integers(len(bounded), size=PEOPLE):
            window, fits = bounded[i]
            true = Bound(
                strategy=strategy, probability=rng.choice(biases) if strategy == "biased-guessing" else 0.5
            )
            if "guessing" not in strategy:
                own = fits.bounds[2 + fits.bic[2:].argmin()]
                even = _even_bounds(strategy, window.stimuli, own.noise, family.corners)
                true = _nearest(list(even), window).model_copy(update={"lapse": own.lapse})
            answers = rng.random(len(window.stimuli)) < true.chance(window.stimuli)
            found = fit_strategies(window.stimuli, answers, family)
            called[found.best] += 1
            uncertain += found.weights.max() < SURE
        rows.append(
            {
                "true": strategy,
                **dict(zip(STRATEGIES, called / PEOPLE, strict=True)),
                "uncertain": uncertain / PEOPLE,
            }
        )
    return pd.DataFrame(rows)


def _nearest(bounds: list[Bound], window: Window) -> Bound:
    return min(bounds, key=lambda x: np.abs(x.chance(window.stimuli) - window.answers).sum())


def _even_bounds(strategy: Strategy, stimuli: Array, noise: float, corners: Sequence[int]) -> Iterator[Bound]:
    if strategy == "conjunction":
        for signs in SIGNS:
            toward = stimuli * signs
            # Both criteria are at one rank, which leaves half of the stimuli beyond both.
            rank = int(np.median(toward.argsort(axis=0).argsort(axis=0).min(axis=1)))
            for category in corners:
                weights, criteria = [(signs[0], 0.0), (0.0, signs[1])], np.sort(toward, axis=0)[rank].tolist()
                yield Bound(
                    strategy=strategy, category=category, weights=weights, criteria=criteria, noise=noise
                )
        return
    spread = stimuli.std(axis=0).clip(1e-9)
    for direction in np.array(SIGNS) / spread if strategy == "linear" else np.vstack([np.eye(2), -np.eye(2)]):
        unit = direction / np.linalg.norm(direction)
        yield Bound(
            strategy=strategy,
            category=1,
            weights=[unit.tolist()],
            criteria=[np.median(stimuli @ unit)],
            noise=noise,
        )
