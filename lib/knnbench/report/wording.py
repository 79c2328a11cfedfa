"""Format numbers and lists for sentences and table cells."""

import math
from collections.abc import Iterable

MINUS, DASH = "\N{MINUS SIGN}", "\N{EN DASH}"
_MAX_EXTRA_DECIMALS = 16


def number(value: float, decimals: int = 2, sign: str = "") -> str:
    if math.isnan(value):
        return "undefined"
    return "∞" if math.isinf(value) else f"{value:{sign}z,.{decimals}f}".replace("-", MINUS)


def decimals_for(size: float, digits: int = 4) -> int:
    """Return the decimals needed to show `digits` significant digits of a number this size."""
    if not size or not math.isfinite(size):
        return digits - 1
    return max(0, digits - 1 - math.floor(math.log10(abs(size))))


def decimals_apart(value: float, others: Iterable[float], least: int = 2) -> int:
    """Return the fewest decimals that tell `value` apart from every unequal value in `others`."""
    unlike = [other for other in others if other != value]
    for decimals in range(least, least + _MAX_EXTRA_DECIMALS):
        if number(value, decimals) not in (number(other, decimals) for other in unlike):
            return decimals
    return least + _MAX_EXTRA_DECIMALS


def p_value(value: float, alpha: float) -> str:
    """Format a p-value with four decimals, or more if rounding would move it across `alpha`."""
    if value < 0.0001 <= alpha:
        return "<0.0001"
    texts = (f"{value:.{decimals}f}" for decimals in range(4, 17))
    faithful = (text for text in texts if (float(text) <= alpha) == (value <= alpha))
    return next((text for text in faithful if float(text)), f"{value:.1e}")


def p_equals(value: float, alpha: float) -> str:
    text = p_value(value, alpha)
    return f"p < {text[1:]}" if text.startswith("<") else f"p = {text}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def first_few(names: Iterable[str], most: int, noun: str) -> list[str]:
    """Return up to `most` names, followed by a count of the rest, as in "3 more methods"."""
    shown = list(names)
    if len(shown) > most:
        shown[most:] = [counted(len(shown) - most, f"more {noun}")]
    return shown


def listed_briefly(names: Iterable[str], most: int, noun: str) -> str:
    return listed(first_few(names, most, noun))


def per_cent(share: float) -> str:
    return f"{100 * share:.10g} %"


def at_level(noise: float) -> str:
    return f"with {per_cent(noise)} label noise" if noise else "without noise"


def shortened(text: str, longest: int) -> str:
    """Cut the middle out of a long name, since its two ends identify it best."""
    return text if len(text) <= longest else f"{text[: longest // 2]}…{text[1 - longest // 2 :]}"


def distance_name(distance: str) -> str:
    return {"cosine": "cosine", "hvdm": "HVDM"}.get(distance, distance.title())


def listed(names: Iterable[str]) -> str:
    *others, last = names
    return f"{', '.join(others)} and {last}" if others else last
