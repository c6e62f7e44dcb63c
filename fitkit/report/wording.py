"""How numbers and answers are put into words, in the terminal and on pages alike."""

import math

import pandas as pd

from fitkit.fitting.selection import CONVINCING
from fitkit.fitting.verdict import ALPHA


def number(value: float | None, digits: int = 3) -> str:
    return "–" if value is None or pd.isna(value) else f"{value:z,.{digits}f}".replace("-", "−")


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


def percent(share: float) -> str:
    return "–" if math.isnan(share) else f"{number(100 * share, 0)}%"


def sentence(text: str) -> str:
    return text if not text or text.endswith((".", "?", "!", "。")) else f"{text}."


def probability(chance: float) -> str:
    """To two places, or to as many more as show which side of `CONVINCING` it is on."""
    if not 0.01 <= chance <= 0.99:
        return "above .99" if chance > 0.5 else "below .01"
    digits = next((x for x in range(2, 17) if (round(chance, x) < CONVINCING) == (chance < CONVINCING)), 17)
    return f"{chance:.{digits}f}".removeprefix("0")


def p_value(p: float) -> str:
    """With its sign, as in '= .042'. One just under .05 must not be rounded up to it."""
    if not 0.001 <= p <= 0.999:
        return "< .001" if p < 0.001 else "> .999"
    return f"= {min(p, 0.049) if p < ALPHA else p:.3f}".replace("0.", ".", 1)


def p_at_most(p: float, floor: float) -> str:
    """The same for a p-value from simulations, which at its floor is only an upper limit."""
    if p <= min(floor + 1e-12, 0.999):
        return f"≤ .{math.ceil(1000 * p - 1e-9):03}"
    return p_value(p)


def span(low: str, high: str) -> str:
    return f"{low}\u00a0to {high}"


def plus_or_minus(error: float, digits: int) -> str:
    return f"±\u00a0{number(error, digits)}"
