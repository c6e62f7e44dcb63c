"""How numbers and answers are put into words, in the terminal and on pages alike."""

import math

import pandas as pd

from fitkit.fitting.selection import CONVINCING
from fitkit.fitting.verdict import ALPHA


def number(value: float | None, digits: int = 3, *thresholds: float) -> str:
    """With as many more digits as show which side of each threshold it is on."""
    if value is None or pd.isna(value):
        return "–"
    while any(_side(round(value, digits), x) != _side(value, x) for x in thresholds):
        digits += 1
    return f"{value:z,.{digits}f}".replace("-", "−")


def _side(value: float, threshold: float) -> int:
    return 0 if math.isclose(value, threshold, abs_tol=1e-12) else 1 if value > threshold else -1


def estimate(value: float) -> str:
    """Three significant digits, without an exponent unless the number is extreme."""
    rounded = float(f"{value:.3g}")
    plain = f"{rounded:,f}".rstrip("0").removesuffix(".") if 1e-4 <= abs(rounded) < 1e6 else f"{rounded:g}"
    return plain.replace("-", "−")


def to_within(value: float, step: float) -> str:
    """As `estimate`, or with as many more digits as show a difference of `step`."""
    if abs(float(f"{value:.3g}") - value) <= step or not step > 0:
        return estimate(value)
    return number(value, max(math.ceil(-math.log10(step)), 0))


def percent(share: float, *thresholds: float) -> str:
    return "–" if math.isnan(share) else f"{number(100 * share, 0, *(100 * x for x in thresholds))}%"


def capital(text: str) -> str:
    """As at the start of a sentence. A model's label stays as it is typed."""
    return "The" + text.removeprefix("the") if text.startswith("the ") else text


def sentence(text: str) -> str:
    return text if not text or text.endswith((".", "?", "!", "。")) else f"{text}."


def probability(chance: float) -> str:
    if not 0.01 <= chance <= 0.99:
        return "above .99" if chance > 0.5 else "below .01"
    return number(chance, 2, CONVINCING).removeprefix("0")


def p_value(p: float) -> str:
    """With its sign, as in '= .042'."""
    if not 0.001 <= p <= 0.999:
        return "< .001" if p < 0.001 else "> .999"
    return f"= {number(p, 3, ALPHA).removeprefix('0')}"


def span(low: str, high: str) -> str:
    return f"{low}\u00a0to {high}"


def plus_or_minus(error: float, digits: int) -> str:
    return f"±\u00a0{number(error, digits)}"
