"""From a film and a take to a result: planning, rendering into the cache, export, and the jobs that run them."""
