"""`[media]`: where images, voice, video and files are kept."""

from typing import Self

from pydantic import Field, SecretStr, model_validator

from yanshi_contracts.common.faults import Invalid
from yanshi_runtime.settings.section import HttpAddress, Section

LARGEST_MIB = 200


class Media(Section):
    max_mib: int = Field(default=25, ge=1, le=LARGEST_MIB)
    """Anything larger is not fetched. Its message is archived all the same."""
    s3_url: str | None = Field(default=None, pattern=r"^s3://[^/\s]+\S*$")
    """`s3://BUCKET/PREFIX`. Without it, media is kept in the data folder."""
    s3_endpoint: HttpAddress | None = None
    """The address of an S3 server other than Amazon's, such as Alibaba OSS or Tencent COS."""
    s3_region: str = "us-east-1"
    """The bucket's region."""
    s3_access_key: SecretStr | None = None
    """The key's id."""
    s3_secret_key: SecretStr | None = None
    """The key's secret."""

    @property
    def max_bytes(self) -> int:
        return self.max_mib * 2**20

    @model_validator(mode="after")
    def _s3_has_keys(self) -> Self:
        if self.s3_url and not (self.s3_access_key and self.s3_secret_key):
            raise Invalid("runtime.settings.no_s3_keys")
        return self
