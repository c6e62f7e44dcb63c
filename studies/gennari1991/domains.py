"""The paper's three domains. README.md gives their sources."""

from pathlib import Path

import numpy as np
import pandas as pd

IRRELEVANT, CLEAN, NOISY = ([str(a) for a in range(*ends)] for ends in ((1, 13), (13, 17), (17, 21)))


def artificial(rows: int, seed: int = 0) -> pd.DataFrame:
    """Simulated. The paper does not give its generator, so the three classes, means and SDs are ours."""
    rng = np.random.default_rng(seed)
    kind = rng.integers(3, size=rows)
    table = {name: rng.normal(0, 1, rows) for name in IRRELEVANT}
    for names, sd in ((CLEAN, 0.15), (NOISY, 0.6)):
        table |= {name: rng.normal((kind + int(name) - 1) % 3, sd) for name in names}
    return pd.DataFrame(table)


def voting() -> pd.DataFrame:
    return pd.read_csv(Path(__file__).with_name("voting.csv"))


def heart() -> pd.DataFrame:
    return pd.read_csv(Path(__file__).with_name("heart.csv"))
