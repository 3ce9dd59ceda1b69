"""A typed SQL expression as a tree, so that a failing one can be shrunk."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from .table import COLUMNS


@dataclass(frozen=True)
class Expression:
    """`template` has a numbered placeholder for each child. A UDF is written `@<name>_<eval type>`.

    The last `lambda_count` children are lambda bodies.

    A comparator has two `comparator_variables`. Its last child is the sort key of the first variable, and
    the placeholder `{mirror}` is the same key of the second, so the order stays consistent when shrunk.
    `error_source` identifies the error that this node itself can raise, or is empty.
    """

    type: str
    template: str
    children: tuple["Expression", ...] = ()
    lambda_count: int = 0
    comparator_variables: tuple[str, str] | None = None
    error_source: str = ""

    def collect_error_sources(self) -> set[str]:
        return {self.error_source}.union(*(child.collect_error_sources() for child in self.children)) - {""}

    def to_sql(self) -> str:
        child_sql = [child.to_sql() for child in self.children]
        mirrored = (
            re.sub(rf"\b{self.comparator_variables[0]}\b", self.comparator_variables[1], child_sql[-1])
            if self.comparator_variables
            else ""
        )
        return self.template.format(*child_sql, mirror=mirrored)

    def calls_udf_in_lambda(self) -> bool:
        bodies = self.children[len(self.children) - self.lambda_count :]
        if bodies and "@" in self.template + "".join(body.to_sql() for body in bodies):
            return True
        return any(child.calls_udf_in_lambda() for child in self.children)

    def generate_shrink_candidates(self) -> Iterator["Expression"]:
        """Yield well-typed expressions with one simplification each, the largest reduction first."""
        if self.children:
            yield Expression(self.type, COLUMNS[self.type])
        outside_lambda = self.children[: len(self.children) - self.lambda_count]
        yield from (child for child in outside_lambda if child.type == self.type)
        for index, child in enumerate(self.children):
            before, after = self.children[:index], self.children[index + 1 :]
            yield from (
                replace(self, children=(*before, candidate, *after))
                for candidate in child.generate_shrink_candidates()
            )
