"""The API of a running Yanshi, for the commands that use it."""

from yanshi_runtime.api_client import ApiClient as Client
from yanshi_runtime.api_client import local_url

__all__ = ["Client", "local_url"]
