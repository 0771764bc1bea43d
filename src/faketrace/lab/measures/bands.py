"""Dividing faces into bands of picture quality."""

from collections.abc import Callable, Sequence


def banded[Item](
    items: Sequence[Item],
    detail_px: Callable[[Item], float],
    starts_px: Sequence[int],
    is_enough: Callable[[list[Item]], bool],
) -> dict[int, list[Item]]:
    """By the start of each band; the first is at 0. One with too few joins its neighbour."""
    bands, last = {0: list(items)}, 0
    for start in starts_px:
        below = [item for item in bands[last] if detail_px(item) < start]
        above = [item for item in bands[last] if detail_px(item) >= start]
        if is_enough(below) and is_enough(above):
            bands |= {last: below, start: above}
            last = start
    return bands
