"""The errors that are meant for users."""


class UserError(Exception):
    """Something that the user can put right. The message names the cause and the remedy."""


class OutOfMemory(Exception):
    """An engine's plan did not hold. The renderer answers with a smaller one."""


def describe(error: UserError | OSError) -> str:
    """The system's errors, such as a full disk, are the user's to put right too."""
    if isinstance(error, UserError):
        return str(error)
    where = f": {error.filename}" if error.filename else ""
    return f"{error.strerror or error}{where}. Put that right and try again; finished work is kept."
