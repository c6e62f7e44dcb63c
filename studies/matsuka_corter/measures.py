"""What the claims and the figures measure. Each takes traces, indexed by model and learner."""

import pandas as pd

LEARNER = ["model", "subject"]


def attention(traces: pd.DataFrame) -> pd.DataFrame:
    return traces.filter(like="attention_").rename(columns=lambda name: name.removeprefix("attention_"))


def largest_jumps(traces: pd.DataFrame) -> pd.Series:
    """For each learner, the most attention that moves between dimensions from one block to the next."""
    moved = attention(traces).groupby(LEARNER).diff().abs().sum(axis=1) / 2
    return moved.groupby(LEARNER, sort=False).max()


def synchrony(traces: pd.DataFrame) -> pd.Series:
    """The correlation of changes in accuracy and in attention to dim1, each less its block's mean change."""
    changes = traces.set_index("block", append=True)[["attention_dim1", "error"]].groupby(LEARNER).diff()
    own = changes - changes.groupby(["model", "block"]).transform("mean")
    return own.groupby("model").apply(lambda x: -x["attention_dim1"].corr(x["error"]))


def late(traces: pd.DataFrame) -> pd.DataFrame:
    """Each learner's attention and error over the last half of training."""
    rows = traces[traces["block"] > traces["block"].groupby("model").transform("max") / 2]
    return attention(rows).assign(error=rows["error"]).groupby(LEARNER, sort=False).mean()
