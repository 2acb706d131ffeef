"""What every table of the settings file shares."""

import re
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field

from yanshi_contracts.common.docstrings import describe_fields
from yanshi_contracts.common.forms import HandWritten

_ONE_CALL = re.compile(r"/(?:chat/completions|embeddings|audio/transcriptions)/?$", re.IGNORECASE)


def _plain_address(value: object) -> object:
    """Returns an address with plain colons, and its scheme in lower case."""
    if not isinstance(value, str):
        return value
    scheme, colon, rest = value.replace("：", ":").partition(":")
    return scheme.lower() + colon + rest


TypedAddress = BeforeValidator(_plain_address)
HttpAddress = Annotated[str, Field(pattern=r"^https?://[^\s/]+\S*$"), TypedAddress]
ModelAddress = Annotated[HttpAddress, AfterValidator(lambda url: _ONE_CALL.sub("", url))]
"""A provider's base URL. Its manual often shows the address of one call instead."""


class Section(HandWritten):
    model_config = ConfigDict(
        frozen=True, extra="forbid", str_strip_whitespace=True, json_schema_extra=describe_fields
    )
