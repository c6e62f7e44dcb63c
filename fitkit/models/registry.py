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
    in_embedding,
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
MODULES = {module.MODEL.name: module for module in (*_FAMILY, *_RIVALS)}
MODELS: dict[str, Model] = {name: module.MODEL for name, module in MODULES.items()}
MODELS |= {"gcm": in_embedding.GCM, "mpm": in_embedding.MPM}
DEFAULT = ("alcove", "alcove-rlr", "alcove-ria", "alcove-sal", "alcove-csl")
BUILT_IN = "fitkit:"  # before a name, it tells a built-in model from a user's of the same name
