"""The benchmarks that scripts/bench runs. docs/performance.md describes the method and the results."""
