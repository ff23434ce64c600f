"""Operations on pictures that need no network: sizes, color, optical flow and tiles."""
