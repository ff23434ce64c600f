"""What every part of the document has in common."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self

from pydantic import BaseModel, ConfigDict, ValidationError

from engines.errors import UserError


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    def but(self, **changes: object) -> Self:
        """A copy with other values, checked like the original."""
        with explaining():
            return self.model_validate(dict(self) | changes)


@contextmanager
def explaining() -> Iterator[None]:
    """For values that the user gave."""
    try:
        yield
    except ValidationError as error:
        fault = error.errors()[0]
        words = f"{fault['loc'][0]} cannot be {fault['input']}. {fault['msg'].replace('Input', 'It')}."
        raise UserError(words) from error
