"""What networks need in order to run: a device, a memory plan, weight files and shared layers."""
