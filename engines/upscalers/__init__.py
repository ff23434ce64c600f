"""Single-image models that make keyframes."""
