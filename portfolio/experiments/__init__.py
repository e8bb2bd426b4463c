"""Many solves at once: batches, and comparisons of allocators."""
