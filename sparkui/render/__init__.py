"""Plan a take as segments, render them into the cache, and read the result back."""
