"""One evaluation of each model on nosofsky1994, near its best fit, against one of alcove."""

from functools import partial

import fitkit
from studies.speed.common import LEARNERS, race

NEAR_BEST = {
    "sustain": {},
    "rashnl": {"c": 2.6, "phi": 4.6, "P": 2.8, "ls": 0.31, "lw": 0.17, "lg": 1, "rho": 0.012},
    "rulex": {"pstor": 0.77, "scrit": 0.8, "branch": 0.02, "capac": 0.63, "lwind": 4, "uwind": 4},
    "gecle": {},
    "alcove": {"c": 5.8219, "phi": 1.9539, "lambda_a": 0.9856, "lambda_w": 0.0754},
}
race(
    {
        x: partial(fitkit.Objective(x, "nosofsky1994", learners=LEARNERS, precision="single"), at)
        for x, at in NEAR_BEST.items()
    },
    5,
)
