"""Reads the process-wide settings on which dates and decimals depend."""

from __future__ import annotations

import decimal
import locale
import os
import time
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Any

from ..values.raw_decoder import EPOCH, is_local_time_utc
from .abstract_values import ObjectConstant

DEFAULT_TRAPS = {decimal.InvalidOperation, decimal.DivisionByZero, decimal.Overflow}

SECONDS_PER_DAY = 86_400
SAMPLED_SECONDS = range(0, 100 * 365 * SECONDS_PER_DAY, 3 * SECONDS_PER_DAY)
"""The instants, from 1970 on, at which a zone's offset is read. No zone changes it twice between two."""

UTC_ZONE = ObjectConstant("local zone", ((-(10**12), 10**12), (0,)))


def is_default_decimal_context() -> bool:
    context = decimal.getcontext()
    settings = context.prec, context.rounding, context.Emin, context.Emax, context.capitals, context.clamp
    traps = {signal for signal, is_trapped in context.traps.items() if is_trapped}
    return settings == (28, decimal.ROUND_HALF_EVEN, -999_999, 999_999, 1, 0) and traps == DEFAULT_TRAPS


def is_default_time_locale() -> bool:
    return locale.setlocale(locale.LC_TIME) in ("C", "POSIX")


def get_local_zone() -> ObjectConstant:
    """Return the constant for the JVM's `LocalZone`. It is the same object until the zone changes."""
    return UTC_ZONE if is_local_time_utc() else _measure_local_zone((os.environ.get("TZ"), time.tzname))


@lru_cache(maxsize=4)
def _measure_local_zone(_cache_key: Any) -> ObjectConstant:
    boundaries, offsets = [SAMPLED_SECONDS[0]], [_get_offset(SAMPLED_SECONDS[0])]
    for end_seconds in SAMPLED_SECONDS:
        while _get_offset(end_seconds) != offsets[-1]:
            start_seconds = max(boundaries[-1], end_seconds - SAMPLED_SECONDS.step)
            boundaries.append(_find_transition(start_seconds, end_seconds))
            offsets.append(_get_offset(boundaries[-1]))
    return ObjectConstant("local zone", ((*boundaries, SAMPLED_SECONDS[-1]), tuple(offsets)))


def _find_transition(start_seconds: int, end_seconds: int) -> int:
    """Return the first second whose offset differs from that at `start_seconds`, by bisection."""
    initial_offset = _get_offset(start_seconds)
    while end_seconds - start_seconds > 1:
        middle_seconds = (start_seconds + end_seconds) // 2
        if _get_offset(middle_seconds) == initial_offset:
            start_seconds = middle_seconds
        else:
            end_seconds = middle_seconds
    return end_seconds


def _get_offset(epoch_seconds: int) -> int:
    return (datetime.fromtimestamp(epoch_seconds) - EPOCH) // timedelta(seconds=1) - epoch_seconds
