"""`sparkui train`: from the user's footage to a folder of weights."""
