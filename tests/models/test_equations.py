"""One check of each model's equations, for the README's test command. The long tier has the variants."""

from functools import partial

import pytest

from fitkit.models.registry import MODELS
from tests.models import test_alcove_family as family
from tests.models import test_classics as classics
from tests.models import test_rivals as rivals

CHECKS = {
    **{x: partial(family.test_matches_plain_numpy, x, "nominal") for x in MODELS if x.startswith("alcove")},
    "sustain": partial(rivals.test_matches_plain_numpy_and_finite_differences, "sustain[r=3]"),
    "rashnl": partial(rivals.test_matches_plain_numpy_and_finite_differences, "rashnl[P=2.8,rho=0.01,s.y=2]"),
    "gcm": partial(rivals.test_matches_plain_numpy_and_finite_differences, "gcm[gamma=2,bias.A=0.6]"),
    "mpm": partial(rivals.test_matches_plain_numpy_and_finite_differences, "mpm[gamma=2]"),
    "gecle": partial(
        rivals.test_matches_plain_numpy_and_finite_differences, "gecle[transfer=exponential,ls=0.02]"
    ),
    "gecle-csl": partial(family.test_matches_plain_numpy, "gecle-csl[transfer=cauchy]", "nominal"),
    "rulex": rivals.test_rulex_on_the_five_four_task,
    "exit": partial(classics.test_matches_plain_numpy, "exit", "nominal", 60),
    "delta": partial(classics.test_matches_plain_numpy, "delta[cues=pairs]", "nominal", 40),
    "prototype": partial(classics.test_matches_plain_numpy, "prototype", "mixed", 60),
    "diva": partial(classics.test_matches_plain_numpy, "diva[hidden=5,rate=0.2]", "mixed", 60),
    "rational": partial(classics.test_matches_plain_numpy, "rational[gamma=2,sL=0.1]", "mixed", 20),
}
ELSEWHERE = "sea", "classit"  # in test_sea.py and concepts/test_engine.py, which that command runs too


@pytest.mark.slow
@pytest.mark.parametrize("model", [x for x in MODELS if x not in ELSEWHERE])
def test_a_model_follows_its_equations(model):
    CHECKS[model]()
