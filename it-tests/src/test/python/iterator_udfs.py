"""Access patterns with which an iterator UDF may consume its input. Each yields all rows, in order."""

from concurrent.futures import ThreadPoolExecutor

import pandas as pd


def read_on_demand(batches):
    yield from batches


def read_one_ahead(batches):
    previous = None
    for batch in batches:
        if previous is not None:
            yield previous
        previous = batch
    if previous is not None:
        yield previous


def prefetch_on_thread(batches):
    with ThreadPoolExecutor(1) as executor:
        future = executor.submit(next, batches, None)
        while (batch := future.result()) is not None:
            future = executor.submit(next, batches, None)
            yield batch


def read_all_first(batches):
    yield from list(batches)


def regroup_by_seven(batches):
    """Yields batches of seven rows, as an ML model with a fixed batch size requires."""
    pending = None
    for batch in batches:
        pending = pd.concat([pending, batch], ignore_index=True)
        while len(pending) >= 7:
            yield pending.iloc[:7]
            pending = pending.iloc[7:]
    if pending is not None and len(pending):
        yield pending


READ_AHEAD_READERS = [read_one_ahead, prefetch_on_thread, read_all_first, regroup_by_seven]
