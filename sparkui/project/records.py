"""What every part of the document has in common."""

from typing import Self

from pydantic import BaseModel, ConfigDict, ValidationError

from engines.errors import UserError


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    def but(self, **changes: object) -> Self:
        """A copy with other values, checked like the original."""
        try:
            return self.model_validate(dict(self) | changes)
        except ValidationError as error:
            raise explain(error) from error


def explain(error: ValidationError) -> UserError:
    fault = error.errors()[0]
    return UserError(f"{fault['loc'][0]} cannot be {fault['input']}. {fault['msg'].replace('Input', 'It')}.")
