"""What every table of the settings file shares."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

HttpAddress = Annotated[str, Field(pattern=r"^https?://[^\s/]+\S*$")]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True)
