"""The errors that are meant for users."""

import re
from collections.abc import Sequence

MOST_LISTED = 6


class UserError(Exception):
    """Something that the user can put right. The message names the cause and the remedy."""


class CacheDamaged(UserError):
    """Something in the cache could not be read, and has been thrown away. The renderer answers by making it again."""


class OutOfMemory(Exception):
    """An engine's plan did not hold. The renderer answers with a smaller one."""


def listed(things: Sequence[object]) -> str:
    """Return the first few things as a list for a message."""
    more = f" and {len(things) - MOST_LISTED:,} more" if things[MOST_LISTED:] else ""
    return ", ".join(map(str, things[:MOST_LISTED])) + more


def listed_runs(numbers: Sequence[int], gap: int = 1) -> str:
    """Return sorted numbers as "3-5, 9". Those that are at most `gap` apart make one run."""
    runs: list[list[int]] = []
    for number in numbers:
        if runs and number - runs[-1][1] <= gap:
            runs[-1][1] = number
        else:
            runs.append([number, number])
    return listed([first if first == last else f"{first}-{last}" for first, last in runs])


def printable(text: object) -> str:
    """Return text with a mark in place of each byte of a file name that is not valid, as on old discs and shares."""
    return re.sub("[\ud800-\udfff]", "\ufffd", str(text))


def describe(error: UserError | OSError) -> str:
    """Return the message for a user's error, or for one of the system's, such as a full disk."""
    if isinstance(error, UserError):
        return printable(error)
    where = f": {error.filename}" if error.filename else ""
    return printable(f"{error.strerror or error}{where}. Put that right and try again; finished work is kept.")
