"""Grading: levels, color and LUTs, applied to frames as they are shown or exported."""
