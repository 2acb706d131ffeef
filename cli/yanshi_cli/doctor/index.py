"""The check of the Qdrant server, where one is set."""

from yanshi_cli.doctor.finding import Finding
from yanshi_runtime.settings.root import Settings


async def check(settings: Settings) -> list[Finding]:
    if settings.qdrant_url is None:
        return []
    from qdrant_client.http.exceptions import ApiException, UnexpectedResponse

    from yanshi_memory.index.qdrant_server import connect

    key = settings.qdrant_api_key
    client = connect(settings.qdrant_url, key.get_secret_value() if key else None)
    try:
        await client.get_collections()
    except UnexpectedResponse as error:
        setting = "qdrant_api_key" if error.status_code in (401, 403) else "qdrant_url"
        return [Finding("FAIL", "Qdrant", f"It answers {error.status_code}. Check {setting}.")]
    except (ApiException, ValueError, AssertionError):
        # The client raises the last two where the answer is another program's.
        return [Finding("FAIL", "Qdrant", "No Qdrant server answers. Check qdrant_url.")]
    finally:
        await client.close()
    return [Finding("ok", "Qdrant", "The server answers.")]
