"""Each claim of the paper, beside what the simulations measure."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.weightstats import ttest_ind

from studies.matsuka_corter.measures import largest_jumps, late, synchrony
from studies.matsuka_corter.simulations import CSL, SAL, STEPS, STOCHASTIC

ORDER = [(1, 2), (2, 3), (2, 4), (2, 5), (3, 6), (4, 6), (5, 6)]  # pairs of types, the easier first
SUDDEN = 0.2  # of all attention, moved in one block


class Claim(NamedTuple):
    says: str
    measured: str
    holds: bool | np.bool


def short(model: object) -> str:
    return str(model).removeprefix("alcove-").upper()


def listed(values: pd.Series, spec: str = ".2f") -> str:
    return ", ".join(f"{short(name)} {x:{spec}}" for name, x in values.items())


def sudden_shifts(traces: pd.DataFrame, people: pd.Series) -> Iterator[Claim]:
    both, jumps = list(STOCHASTIC), largest_jumps(traces).groupby("model").median()
    means = late(traces).groupby("model").mean()
    ends = means.loc[["alcove", *both]]
    yield Claim(
        "1: all attend most to dim1",
        f"late share: {listed(ends['dim1'])}",
        (ends["dim1"] > ends[["dim2", "dim3"]].max(axis=1)).all(),
    )
    yield Claim(
        "1: SAL and CSL jump, and ALCOVE does not",
        f"median largest jump: {listed(jumps[['alcove', *both]])}",
        jumps["alcove"] < SUDDEN < jumps[both].min(),
    )
    yield Claim(
        "1: gradient descent is gradual as such",
        f"at its fit to `nosofsky1994`, ALCOVE's is {jumps['fitted alcove']:.2f}",
        jumps["fitted alcove"] < SUDDEN,
    )
    yield Claim(
        "1: the jumps are like people's",
        f"people's is {people['p50']:.2f}, and {people['p10']:.2f} to {people['p90']:.2f} for the middle 80%",
        jumps[both].between(people["p10"], people["p90"]).all(),
    )
    for model, r in synchrony(traces.loc[both]).items():
        yield Claim(f"1: attention and accuracy change together in {short(model)}", f"r = {r:.2f}", r > 0.3)
    learning = jumps[means["error"] < 0.05]
    for model, step in product(both, STEPS):
        tried = learning.filter(like=f"{model}, {step}, ")
        yield Claim(
            f"VI.B: {short(model)} may jump with {step} steps too",
            f"median largest jump {jumps[f'{model}, {step}']:.2f} at the same t0; at most {tried.max():.2f} "
            f"while it still learns, at {str(tried.idxmax()).split(', ')[-1]}",
            tried.max() > SUDDEN,
        )


def individual_differences(traces: pd.DataFrame) -> Iterator[Claim]:
    both, learners = list(STOCHASTIC), late(traces)
    means, gaps = learners.groupby("model").mean(), (learners["dim1"] - learners["dim2"]).groupby("model")
    widest = gaps.apply(lambda gap: gap.abs().max())[["alcove", "alcove-rlr"]]
    yield Claim(
        "2: all learn", f"lowest late accuracy {1 - means['error'].max():.2f}", means["error"].max() < 0.1
    )
    yield Claim(
        "2: ALCOVE and RLR lie on the diagonal",
        f"largest gap between dim1 and dim2: {listed(widest, '.1g')}",
        (widest < 1e-9).all(),
    )
    spread = traces.groupby(["model", "block"])["attention_dim1"].std().unstack().max(axis=1)[widest.index]
    yield Claim(
        "2: RLR varies more than ALCOVE",
        f"largest SD of dim1 in a block: {listed(spread, '.3f')}",
        spread["alcove-rlr"] > 3 * spread["alcove"],
    )
    r = learners.groupby("model").apply(lambda x: x["dim1"].corr(x["dim2"]))
    yield Claim(
        "2: SAL and CSL spread along the other diagonal",
        f"SD of the gap: {listed(gaps.std()[both])}; r: {listed(r[both])}",
        (gaps.std()[both] > 0.2).all() and (r[both] < -0.7).all(),
    )
    yield Claim(
        "2: their means stay about equal",
        f"dim1: {listed(means['dim1'][both])}; dim2: {listed(means['dim2'][both])}",
        (gaps.mean().abs() < 3 * gaps.sem())[both].all(),
    )
    yield Claim(
        "IV.C.1: a gradient learner attends to collinear dimensions alike",
        f"from random starts (`alcove-ria`), SD of the gap {gaps.std()['alcove-ria']:.2f}",
        gaps.std()["alcove-ria"] < 1e-9,
    )
    wasted = (means["dim3"] + means["dim4"])[["alcove", *both]]
    yield Claim(
        "IV.C.2: SAL and CSL keep attending to irrelevant dimensions",
        f"late share of dim3 and dim4: {listed(wasted)}",
        (wasted[both] > 0.05).all(),
    )


def six_types(traces: pd.DataFrame) -> Iterator[Claim]:
    errors = traces.groupby(["model", "condition", "subject"])["error"].mean()
    for model in STOCHASTIC:
        types = {i: errors[model, f"type{i}"] for i in range(1, 7)}
        tests = [ttest_ind(types[easy], types[hard], "smaller", "unequal") for easy, hard in ORDER]
        p = multipletests([test[1] for test in tests], method="holm")[1].max()
        yield Claim(
            f"3: I < II < III, IV, V < VI for {short(model)}",
            f"mean errors {' '.join(f'{x.mean():.3f}' for x in types.values())}; largest p {p:.0e}",
            p < 0.05,
        )


def many_dimensions(errors: pd.Series) -> Iterator[Claim]:
    few, many = errors.index.unique(0)
    yield Claim(
        f"VI: stochastic learning may be faster with {many} dimensions",
        f"first-pass error: {listed(errors[many])} (with {few}: {listed(errors[few])})",
        min(errors[many, SAL], errors[many, CSL]) < errors[many, "alcove"],
    )
