"""The step length of the Newton methods for piecewise quadratic objectives."""

from collections.abc import Callable


def step_length(slope: Callable[[float], float], start: float) -> float:
    """Give a step of at most 1 near a convex function's minimum. `start` is its slope at 0.

    Slopes keep their precision near the minimum, where values no longer differ. The last call of
    `slope` is at the step returned, so a caller can keep what it computed there.
    """
    low, high, at_low, at_high = 0.0, 1.0, start, slope(1.0)
    if at_high <= -1e-3 * start:
        return 1.0
    side = 0
    for _ in range(60):  # false position, with the Illinois rule against a stuck end
        step = low + (high - low) * at_low / (at_low - at_high)
        at_step = slope(step)
        if 0.2 * start <= at_step <= -1e-3 * start:
            return step
        if at_step < 0:
            low, at_low, at_high, side = step, at_step, at_high / (2 if side < 0 else 1), -1
        else:
            high, at_high, at_low, side = step, at_step, at_low / (2 if side > 0 else 1), 1
    slope(low)
    return low
