"""The tables of measures that a summary of people and a fit both have."""

import pandas as pd


class MeasureTables:
    """In a fit, the model's columns stand beside the people's, and end in `_model`."""

    def _table(self, name: str) -> pd.DataFrame:
        raise NotImplementedError

    @property
    def backward(self) -> pd.DataFrame:
        """Errors and viewing shares by blocks since each individual's last error."""
        return self._table("backward")

    @property
    def by_trial(self) -> pd.DataFrame:
        """Errors, and the number of dimensions `looked` at, by trials since each individual's last error."""
        return self._table("by_trial")

    @property
    def narrowing(self) -> pd.DataFrame:
        """By condition: the dimensions looked at in the `first` and `last` blocks, the share whose gaze
        `narrowed`, and their median `lag` in trials after the last error, with a 95% interval."""
        return self._table("narrowing")

    @property
    def coupling(self) -> pd.DataFrame:
        """By condition: how far individuals choose by the dimensions that they look at, as a correlation."""
        return self._table("coupling")

    @property
    def transfer(self) -> pd.DataFrame:
        """By condition and test stimulus: the proportion of choices of each category."""
        return self._table("transfer")

    @property
    def patterns(self) -> pd.DataFrame:
        """By condition and pattern of generalisation: the share of individuals who show it at test."""
        return self._table("patterns")
