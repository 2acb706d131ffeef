import pytest

from yanshi_contracts.common.base import Service
from yanshi_testkit.running.harness import Alone
from yanshi_testkit.running.product import HOOK_SECRET


@pytest.fixture
async def ingest(world):
    second = world["accounts"]["main"] | {"app_id": "wx_app002", "owner_ids": ["wxid_owner"]}
    async with Alone(Service.INGEST, world, {"accounts": {"second": second}}) as service:
        yield service


@pytest.fixture
def hook(ingest):
    async def post(payload, status=200):
        body = {"content": payload} if isinstance(payload, bytes) else {"json": payload}
        response = await ingest.http.post(f"/hooks/main/{HOOK_SECRET}", **body)
        assert response.status_code == status, response.text
        return response

    return post
