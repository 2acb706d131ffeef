"""What every table of the settings file shares."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from yanshi_contracts.docstrings import describe_fields

HttpAddress = Annotated[str, Field(pattern=r"^https?://[^\s/]+\S*$")]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", json_schema_extra=describe_fields)
