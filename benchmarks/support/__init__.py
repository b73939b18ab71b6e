"""Code that the benchmarks share: options, tables, fixtures, peers and independent checkers."""
