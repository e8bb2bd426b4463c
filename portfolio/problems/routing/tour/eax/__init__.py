"""Edge assembly crossover (EAX, after Nagata and Kobayashi): tours trade cycles of edges."""
