"""UDFs that share mutable module globals.

They are pickled by reference, so a worker imports this module once and all of its UDFs see the same globals.
"""

import threading

RATES = {"a": 2}
CACHE = {}
RECORDED_VALUES = []


def get_rate(key):
    return RATES.get(key, 0)


def cache_double(value):
    CACHE[value] = value * 2
    return value


def read_cache(key):
    return CACHE.get(key, -1)


def record_value(value, target=RECORDED_VALUES):
    target.append(value)
    return value


def is_recorded(value):
    return value in RECORDED_VALUES


def schedule_cache_update(key):
    """Sets `CACHE[key]` to 1 from a background thread after one second, like a periodic cache refresh."""
    threading.Timer(1, CACHE.update, [{key: 1}]).start()
    return 0
