"""Carry keyframes to other frames along the optical flow, and measure how much of a frame they cover."""
