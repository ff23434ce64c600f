"""What every part of the document has in common."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, StringConstraints, ValidationError

from engines.errors import UserError

Color = Annotated[str, StringConstraints(pattern=r"^#[0-9a-f]{6}$")]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    def replace(self, **changes: object) -> Self:
        """Return a validated copy with other values. Raises UserError if one is not allowed."""
        with as_user_error():
            return self.model_validate(dict(self) | changes)


@contextmanager
def as_user_error() -> Iterator[None]:
    """Turn a validation error into a UserError, for values that the user gave."""
    try:
        yield
    except ValidationError as error:
        fault = error.errors()[0]
        words = f"{(*fault['loc'], 'That')[0]} cannot be {fault['input']}. {fault['msg'].replace('Input', 'It')}."
        raise UserError(words) from error
