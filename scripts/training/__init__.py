"""Training of the bundled networks, on clips made up from photographs. scripts/train.py is its command."""
