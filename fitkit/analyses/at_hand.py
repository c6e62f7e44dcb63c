"""What a result remembers while its process lasts, so that `simulate` and `predict` need not be told."""

from collections.abc import Iterable
from dataclasses import dataclass

from fitkit.contract.model import Model
from fitkit.data.dataset import Dataset
from fitkit.fitting.variants import Variant, find_variant


@dataclass(frozen=True, eq=False)
class AtHand:
    data: Dataset
    models: dict[str, Variant]  # by their labels, as they were when they were fitted

    @classmethod
    def of(cls, data: Dataset, models: Iterable[str | Model]) -> "AtHand":
        return cls(data, {variant.label: variant for variant in map(find_variant, models)})

    def __reduce__(self) -> tuple[type[None], tuple[()]]:
        """A result that is pickled holds neither people's trials nor anyone's code."""
        return type(None), ()
