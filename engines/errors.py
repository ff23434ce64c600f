"""The errors that are meant for users."""

from collections.abc import Sequence

MOST_LISTED = 6


class UserError(Exception):
    """Something that the user can put right. The message names the cause and the remedy."""


class Damaged(UserError):
    """Something in the cache could not be read, and has been thrown away. The renderer answers by making it again."""


class OutOfMemory(Exception):
    """An engine's plan did not hold. The renderer answers with a smaller one."""


def listed(things: Sequence[object]) -> str:
    """The first few, for a message."""
    more = f" and {len(things) - MOST_LISTED:,} more" if things[MOST_LISTED:] else ""
    return ", ".join(map(str, things[:MOST_LISTED])) + more


def describe(error: UserError | OSError) -> str:
    """The system's errors, such as a full disk, are the user's to put right too."""
    if isinstance(error, UserError):
        return str(error)
    where = f": {error.filename}" if error.filename else ""
    return f"{error.strerror or error}{where}. Put that right and try again; finished work is kept."
