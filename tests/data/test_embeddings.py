"""Stimuli with many coordinates. The pictures are made up: points in four dimensions, turned into more."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fitkit
from fitkit.errors import InputError

RNG = np.random.default_rng(0)
CATEGORY = np.arange(45) % 3
POINTS = RNG.normal(size=(3, 4))[CATEGORY] + RNG.normal(size=(45, 4))
SHOWN = np.r_[RNG.permutation(30), RNG.permutation(30), RNG.permutation(45)]
ANSWERS = np.where(RNG.random(len(SHOWN)) < 0.7, CATEGORY[SHOWN], RNG.integers(3, size=len(SHOWN)))
TRIALS = pd.DataFrame({
    "subject": "s1", "stimulus": [f"{i}.jpg" for i in SHOWN], "category": CATEGORY[SHOWN],
    "response": ANSWERS, "block": np.arange(105) // 30 + 1, "feedback": (np.arange(105) < 60) * 1,
})  # fmt: skip


def turned(size, points=POINTS):
    rotation = np.linalg.qr(np.random.default_rng(1).normal(size=(size, 4)))[0]
    return pd.DataFrame(
        points @ rotation.T, columns=[f"{'dim' if size < 9 else 'x'}{i + 1}" for i in range(size)]
    )


def study(size, more=""):
    TRIALS.to_csv("trials.csv", index=False)
    turned(size).assign(stimulus=[f"{i}.jpg" for i in range(45)], typicality=np.linspace(0, 99, 45)).to_csv(
        "pictures.csv", index=False
    )
    Path("study.toml").write_text(f'[data]\nfiles = "trials.csv"\n[stimuli]\ntable = "pictures.csv"\n{more}')
    return "study.toml"


@pytest.mark.parametrize("model", ["gcm", "mpm", "gcm[similarity=gaussian]", "mpm[similarity=gaussian]"])
def test_an_embedding_predicts_as_the_same_points_do_in_a_few_dimensions(model):
    few = fitkit.predict(
        model, study(4, "rescale = false"), set={"attention": "equal", "distance": "euclidean", "c": 2}
    )
    c = 2 * (128 / 4) ** (1 if "gaussian" in model else 0.5)
    many = fitkit.predict(model, study(128, "rescale = false"), set={"c": c})
    assert many.filter(like="p_").to_numpy() == pytest.approx(few.filter(like="p_").to_numpy(), abs=1e-6)


@pytest.mark.slow
def test_a_rotation_into_more_dimensions_leaves_the_likelihood_as_it_was():
    def logliks(source, **fixed):
        return (
            fitkit.per_subject(source, "gcm,mpm", set={"gamma": 1, **fixed}, guessing=False, jobs=1)
            .table["loglik"]
            .tolist()
        )

    wanted = pytest.approx(
        logliks(study(4, "rescale = false"), attention="equal", distance="euclidean"), abs=0.005
    )
    wide = pd.concat(
        [TRIALS.drop(columns="stimulus"), turned(128, POINTS[SHOWN]).add_prefix("di", axis=1)], axis=1
    )
    assert logliks(study(20)) == wanted and logliks(study(128)) == wanted
    assert logliks(wide.rename(columns=lambda x: x.replace("dix", "dim"))) == wanted


def test_given_prototypes_and_simulated_people_keep_the_embedding():
    means = np.array([POINTS[:30][CATEGORY[:30] == k].mean(axis=0) for k in range(3)])
    turned(128, means).assign(category=range(3)).to_csv("means.csv", index=False)
    source = study(128, 'prototypes = "means.csv"')
    given, own = (fitkit.predict(x, source)["p_0"][60:] for x in ("mpm", "mpm[prototypes=mean]"))
    assert given.tolist() == pytest.approx(own.tolist())
    simulated = fitkit.simulate("mpm", source, 1)
    assert fitkit.predict("mpm", simulated)["p_0"][60:].tolist() == pytest.approx(own.tolist())


@pytest.mark.parametrize("model", ["alcove", "gcm[attention=shared]"])
def test_a_model_that_weighs_each_dimension_refuses_an_embedding(model):
    with pytest.raises(InputError, match="cannot with 128"):
        fitkit.fit(model, study(128))
