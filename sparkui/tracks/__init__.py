"""What is followed through every frame of a shot: regions' masks, and the colors of the user's pictures."""
