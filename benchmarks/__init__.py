"""Scripts that measure the product. `docs/benchmarks.md` has their figures."""
