"""The ways of modelling gaze, by the names that `--set gaze=NAME` takes. The first is the default."""

from fitkit.gaze.block_shares import BlockShares
from fitkit.gaze.protocol import Gaze

SETTING = "gaze"
GAZES: dict[str, Gaze] = {"blocks": BlockShares()}
