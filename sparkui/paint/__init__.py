"""The paint layer: brushes, and keeping strokes and pictures in place when the crop changes."""
