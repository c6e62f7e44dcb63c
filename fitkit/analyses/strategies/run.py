"""The verb `strategies`: fit decision bounds to each person, and find how far the verdicts can be trusted."""

import logging
import os

import numpy as np
import pandas as pd

from fitkit.analyses.running import Running, opened
from fitkit.analyses.strategies.fit import Family, Fits, fit_strategies
from fitkit.analyses.strategies.problem import check_suits, read
from fitkit.analyses.strategies.ranking import differences
from fitkit.analyses.strategies.recognition import recognition
from fitkit.analyses.strategies.record import Fitted, StrategiesRecord
from fitkit.analyses.strategies.result import Strategies
from fitkit.analyses.strategies.windows import FEWEST, Window, windows_of
from fitkit.data.cells import match
from fitkit.data.dataset import Dataset
from fitkit.data.load import Source
from fitkit.errors import InputError, counted, listed, shell_words, unknown
from fitkit.fitting.about import AboutData
from fitkit.public import public
from fitkit.version import VERSION


@public
def strategies(
    source: Source,
    *,
    window: int | None = None,
    corner: str | None = None,
    lapses: bool = True,
    seed: int | None = None,
    out: str | os.PathLike[str] | None = None,
) -> Strategies:
    """Name each person's strategy in each window of trials, on two continuous dimensions with two categories.

    Parameters
    ----------
    {source}
    window : int, optional
        The trials in a window. By default, blocks are joined until there are 80 or more.
    corner : str, optional
        The only category that a conjunction may define. By default, either may.
    lapses : bool, default True
        False fits the bounds without a rate of stray answers, as many papers do.
    seed : int, default 0
        Fixes the simulations and the test of the counts. The verdicts do not depend on it.
    out : path, optional
        A run folder for the report.

    Returns
    -------
    Strategies
        A `table` with a row for each person and window, and the `counts` of each strategy.

    Examples
    --------
    A made-up person who uses only the first dimension:

    >>> x, y = np.random.default_rng(0).random((2, 100))
    >>> trials = pd.DataFrame(dict(subject=1, dim1=x, dim2=y, category=x + y > 1, response=x > 0.5))
    >>> fitkit.strategies(trials).table["strategy"][0]
    'one-dimension'
    """
    data, options = opened(read(source), {"seed": seed, "out": out})
    check_suits(data)
    family, windows = Family(_corners(data, corner), lapses), list(windows_of(data, window))
    usable = [x for x in windows if len(x.answers) >= FEWEST]
    if not usable:
        raise InputError(f"No window has the {FEWEST} answers that a strategy needs.")
    run = Running(Strategies, options, data.files)
    warnings = []
    if short := [x.subject for x in windows if len(x.answers) < FEWEST]:
        warnings.append(
            f"We left out {counted(len(short), 'window')} with fewer than {FEWEST} answers, of "
            f"{listed(dict.fromkeys(short))}."
        )
        logging.getLogger("fitkit").warning(warnings[0])

    fitted, rng = (
        [(x, fit_strategies(x.stimuli, x.answers, family)) for x in usable],
        np.random.default_rng(options.seed),
    )
    recognised = {
        name: recognition(own, family, rng)
        for name in data.conditions
        if (own := [x for x in fitted if x[0].condition == name])
    }
    low, high = np.transpose([data.scales.get(name, (0, 1)) for name in data.dimension_names])
    record = StrategiesRecord(
        data=AboutData.with_people(data).model_copy(
            update={"scale": ""}
        ),  # since bounds are given in the user's units
        dimensions=list(data.dimension_names),
        categories=list(data.categories),
        origin=low,
        unit=high - low,
        fits=[_kept(*x) for x in fitted],
        tests=pd.DataFrame(),
        recognition=pd.concat(recognised, names=["condition"])
        .reset_index("condition")
        .reset_index(drop=True),
        corner=None if corner is None else data.categories[family.corners[0]],
        lapses=lapses,
        either_corner=corner is None,
        tests_of_weights=False,
        warnings=warnings,
        seed=options.seed,
        version=VERSION,
    )
    flags = {"--window": window, "--corner": corner, "--seed": options.seed}
    words = [str(x) for flag, value in flags.items() if value is not None for x in (flag, value)]
    command = data.origin and shell_words(
        ["fitkit", "strategies", data.origin, *words, *([] if lapses else ["--no-lapses"])]
    )
    return run.finish(record, tests=differences(record.table, rng), command=command)


def _corners(data: Dataset, corner: str | None) -> tuple[int, ...]:
    if corner is None:
        return 0, 1
    (place,) = match([str(corner)], data.categories)
    if place < 0:
        raise InputError(f"--corner: {unknown('category', str(corner), data.categories)}")
    return (int(place),)


def _kept(window: Window, fits: Fits) -> Fitted:
    scored = window.correct[~np.isnan(window.correct)]
    return Fitted(
        subject=window.subject,
        condition=window.condition,
        window=window.number,
        trials=(window.trials.start + 1, window.trials.stop),
        accuracy=scored.mean() if len(scored) else None,
        bound=fits.bounds[fits.best],
        weights=fits.weights,
        loglik=fits.loglik,
        stimuli=window.stimuli.astype(np.float32),
        answers=window.answers,
    )
