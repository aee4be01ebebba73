"""Real and made-up inputs that the benchmarks and the tests share."""
