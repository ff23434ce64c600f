"""Keep a process of our own from holding memory that it has finished with."""

import ctypes
import platform

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3  # as glibc numbers them
LARGE = 8 * 10**6  # bytes


def return_large_blocks() -> None:
    """Have glibc give each freed picture back to the system. It would keep 400 MB of gaps between them."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(M_MMAP_THRESHOLD, LARGE)
        ctypes.CDLL(None).mallopt(M_TRIM_THRESHOLD, 4 * LARGE)
