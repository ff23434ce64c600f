"""An opened film: its frames, its identity, the repairs that it needs, and its cache."""
