"""Buffers a UDF's results until the JVM fetches them. Each has a sequence number, starting at 0."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Iterator

from ..protocol import MAX_RESULT_BYTES


@dataclass
class _Block:
    """Results with consecutive sequence numbers. They are freed together."""

    first_sequence_number: int
    values: Any
    """A list or an Arrow array."""
    unfetched_count: int


class ResultBuffer:
    def __init__(self) -> None:
        self.end_sequence_number = 0  # The sequence number that the next appended result gets.
        self._blocks: list[_Block] = []

    def append_block(self, values: Any) -> None:
        if len(values):
            self._blocks.append(_Block(self.end_sequence_number, values, len(values)))
            self.end_sequence_number += len(values)

    def get_last_block(self) -> Any:
        return self._blocks[-1].values

    def peek_range(self, first_sequence_number: int, count: int) -> list[Any]:
        """Return up to `count` consecutive results, as one slice per block."""
        return [
            block.values[start:stop] for block, start, stop in self._find_blocks(first_sequence_number, count)
        ]

    def remove_range(self, first_sequence_number: int, count: int) -> None:
        """Mark `count` consecutive results as fetched, and free the blocks that have no others left."""
        for block, start, stop in self._find_blocks(first_sequence_number, count):
            block.unfetched_count -= stop - start
        self._blocks = [block for block in self._blocks if block.unfetched_count]

    def release_before(self, end_sequence_number: int) -> None:
        """Free the blocks that end before `end_sequence_number`, whether or not they were fetched."""
        self._blocks = [
            block
            for block in self._blocks
            if block.first_sequence_number + len(block.values) > end_sequence_number
        ]

    def _find_blocks(self, first_sequence_number: int, count: int) -> Iterator[tuple[_Block, int, int]]:
        """Yield each block that overlaps the range, with the overlap's start and stop in it."""
        for block in self._blocks:
            start = max(first_sequence_number - block.first_sequence_number, 0)
            stop = min(first_sequence_number + count - block.first_sequence_number, len(block.values))
            if start < stop:
                yield block, start, stop


def compute_fitting_count(count: int, size_in_bytes: int) -> int:
    """Return `count` if results totalling `size_in_bytes` fit a response, or else a lower count to try.

    The lower count aims at MAX_RESULT_BYTES. Up to twice that size is accepted, so that retries are rare.
    """
    if size_in_bytes <= 2 * MAX_RESULT_BYTES:
        return count
    return max(1, count * MAX_RESULT_BYTES // size_in_bytes)
