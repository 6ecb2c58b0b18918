"""Narrowing impossible evidence down to the findings that conflict."""

from __future__ import annotations

from collections.abc import Callable, Sequence

_GALLOP = 8  # by which each stride grows. Every try is a query, so fewer, longer strides pay.


def minimal_conflict(
    findings: Sequence[int], impossible: Callable[[Sequence[int]], bool]
) -> list[int]:
    """Return findings that are impossible together, and possible without any one of them.

    Each round finds the shortest run of candidates that completes a conflict. Its last member
    must be in the answer, and those after it are not needed.
    """
    conflict: list[int] = []
    candidates = list(findings)
    while candidates and not (conflict and impossible(conflict)):
        # Gallop down from the end, then bisect: a conflict that needs every finding stays cheap.
        high, stride = len(candidates), 1
        while high - stride > 0 and impossible(conflict + candidates[: high - stride]):
            high, stride = high - stride, stride * _GALLOP
        low = max(high - stride, 0)
        while high - low > 1:
            middle = (low + high) // 2
            if impossible(conflict + candidates[:middle]):
                high = middle
            else:
                low = middle
        conflict.append(candidates[high - 1])
        candidates = candidates[: high - 1]
    return conflict[::-1]
