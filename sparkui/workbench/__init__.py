"""A project as the app works on it: opening it, looking at it, and editing it."""
