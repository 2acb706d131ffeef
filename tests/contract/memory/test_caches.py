"""What memory keeps outside its tables and indexes."""

import pytest

from yanshi_memory.recall import query, terms
from yanshi_testkit.data.samples import message
from yanshi_testkit.fakes.gewe import FRIEND


@pytest.mark.sqlite_only
async def test_an_erasure_leaves_no_word_or_name_in_a_cache(memory):
    caches = (terms._stem, query.aliases)
    await memory.hear(message("passphrase 13800138000"))
    assert await memory.texts("阿林 passphrase")
    assert all(cache.cache_info().currsize for cache in caches)

    await memory.erase(FRIEND)

    assert not any(cache.cache_info().currsize for cache in caches)
