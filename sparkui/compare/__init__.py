"""Setting results beside the source, each other and the truth."""
