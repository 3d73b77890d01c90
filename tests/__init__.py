"""A package, so that the benchmarks find it before any installed one of this name."""
