"""Engines and upscalers on this machine: choosing one, and getting and checking its weights."""
