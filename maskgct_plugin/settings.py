"""The base of everything that a config file can hold."""

from typing import Self

from pydantic import BaseModel, ConfigDict, ValidationError

from maskgct_plugin.errors import MaskGCTError


class Settings(BaseModel):
    """Frozen and strict: a misspelt key is an error, not a default."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @classmethod
    def parse(cls, values: object, source: object) -> Self:
        """Validate `values`, naming `source` and the first bad key if they will not do."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            fault = error.errors()[0]
            key = ".".join(map(str, fault["loc"])) or "its content"
            raise MaskGCTError(f"{source} is not valid: {key}: {fault['msg']}") from error
