"""The built-in models, by name."""

from fitkit.contract.model import Model
from fitkit.models import (
    alcove,
    alcove_1994,
    alcove_csl,
    alcove_ria,
    alcove_rlr,
    alcove_sal,
    classit,
    delta,
    diva,
    exit_model,
    gcm,
    gecle,
    gecle_csl,
    mpm,
    prototype,
    rashnl,
    rational,
    rulex,
    sea,
    sustain,
)

_FAMILY = alcove, alcove_1994, alcove_rlr, alcove_ria, alcove_sal, alcove_csl
_RIVALS = (
    classit,
    sustain,
    rashnl,
    rulex,
    gecle,
    gecle_csl,
    gcm,
    mpm,
    exit_model,
    rational,
    sea,
    diva,
    prototype,
    delta,
)
MODELS: dict[str, Model] = {module.MODEL.name: module.MODEL for module in (*_FAMILY, *_RIVALS)}
DEFAULT = ("alcove", "alcove-rlr", "alcove-ria", "alcove-sal", "alcove-csl")
BUILT_IN = "fitkit:"  # before a name, it tells a built-in model from a user's of the same name
