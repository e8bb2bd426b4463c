"""Random instances, written as the files of their benchmarks."""
