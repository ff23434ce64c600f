"""What all training shares: what a course declares, the loop, and the made-up scenes of the small networks."""
