"""The square-root loss, through the squared loss.

`|resid| + lam * penalty` and `|resid|^2 / 2 + t * penalty` have the same minimiser when
`t = lam * |resid|`. For the lasso `|resid|^2` is piecewise linear in `t^2`, so the secant method
on those squares lands on that t as soon as the support is right.
"""

import math
from dataclasses import replace

from .solver import Solution, Solver

MAX_SOLVES = 100
STEEPEST_FALL = 0.2  # t falls by at most this factor a solve, so that warm starts stay good
SMALLEST_RESIDUAL = 1e-10  # of the null fit's; below it the response counts as fitted exactly


def solve_square_root(
    solver: Solver, lam: float, tolerance: float, start: float | None = None
) -> Solution:
    """Minimise `|resid| + lam * penalty`, from `t = start`. The gap is that objective's."""
    null_norm = math.sqrt(2 * solver.null_loss)
    floor = SMALLEST_RESIDUAL * lam * null_norm
    t = lam * null_norm if start is None else max(start, floor)
    last_t = None
    last_excess = math.nan
    low = 0.0
    high = math.inf
    bound = 0.0
    gap = math.nan
    for _ in range(MAX_SOLVES):
        solution = solver.solve(t, 0.1 * tolerance)
        norm = math.sqrt(2 * solution.loss)
        objective = norm + lam * solution.penalty
        fixed = lam * norm
        if solver.convex:  # a vanishing residual is mostly rounding, so keep the best bound seen
            bound = max(bound, solver.square_root_bound(solution, lam))
            gap = max(objective - bound, 0.0)
        if gap <= tolerance * objective:
            return replace(solution, gap=gap, converged=True)
        if abs(fixed - t) <= (1e-13 if solver.convex else tolerance) * t or fixed < t <= floor:
            return replace(solution, gap=gap)
        if fixed < t:
            high = t
        else:
            low = t
        # The fixed-point step always descends, so it is the fallback and serves without convexity.
        proposal = fixed
        excess = fixed * fixed - t * t
        if solver.convex and last_t is not None and excess != last_excess:
            square = t * t - excess * (t * t - last_t**2) / (excess - last_excess)
            if low * low < square < high * high:
                proposal = math.sqrt(square)
            elif low == 0:
                proposal = 0.0  # no root in sight: the fit is heading for a zero residual
        last_t = t
        last_excess = excess
        t = max(proposal, STEEPEST_FALL * t, floor)
    return replace(solution, gap=gap, converged=False)
