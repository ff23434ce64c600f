"""Checks of an installation: the doctor, and the trial of a model's weights."""
