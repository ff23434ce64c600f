"""How keyframes are picked, made, painted, and brought in from outside."""
