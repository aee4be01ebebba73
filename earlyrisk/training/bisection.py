"""Finding the threshold at which a condition stops holding."""

from collections.abc import Callable

PRECISION = 0.01  # of a threshold, in log-odds


def last_that_holds(holds: Callable[[float], bool], good: float, bad: float) -> float:
    """Between a value that holds and one that does not, in either order."""
    while abs(bad - good) > PRECISION:
        middle = (good + bad) / 2
        good, bad = (middle, bad) if holds(middle) else (good, middle)
    return good
