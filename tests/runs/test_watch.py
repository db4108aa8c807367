import asyncio

import pytest
from asgiref.sync import async_to_sync, sync_to_async

from mlpie.runs.watch import Watch, Watcher
from tests.runs.tools import start_run


@pytest.mark.django_db(transaction=True)
def test_redis_still_wakes_a_socket_that_was_idle_past_its_timeout(
    dataset, redis, settings, monkeypatch
):
    run = start_run(dataset)
    layer = "channels_redis.pubsub.RedisPubSubChannelLayer"
    settings.CHANNEL_LAYERS = {"default": {"BACKEND": layer, "CONFIG": {"hosts": [redis.url]}}}
    settings.REDIS_URL = redis.url
    monkeypatch.setattr("mlpie.runs.watch.POLL_SECONDS_WITH_REDIS", 3600)

    async def wait():
        watcher, watch = Watcher(), Watch(run.pk, run.version)
        watcher.add(watch)
        await asyncio.sleep(5.5)  # The Redis client gives up on a quiet socket after 5 s.
        assert not watch.changed.is_set()
        await sync_to_async(run.pause)()
        await asyncio.wait_for(watch.changed.wait(), 30)
        watcher.remove(watch)

    async_to_sync(wait)()
