"""The optimizers that `--optimizer` can name, besides `auto`."""

from collections.abc import Callable

from fitkit.arrays import Array
from fitkit.optimize.vfsa import anneal

# From a cost, the number of dimensions, a budget and a seed, to the best position and its cost.
Optimizer = Callable[[Callable[[Array], float], int, int, int], tuple[Array, float]]


def optimizer_named(name: str) -> Optimizer:
    if name == "vfsa":
        return anneal
    from fitkit.optimize import with_optuna  # Optuna is slow to import

    return {"cmaes": with_optuna.cmaes, "tpe": with_optuna.tpe}[name]
