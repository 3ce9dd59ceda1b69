"""The test oracle of `CompilerDifferentialTest`: generates functions and inputs, and runs them on CPython."""
