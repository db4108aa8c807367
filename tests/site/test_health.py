from django.db import OperationalError, connection
from django.utils import timezone

from mlpie.work.models import BEAT, Worker


def test_each_queue_needs_a_living_worker(db, client):
    Worker.objects.create(name="host:1", queues="interactive", seen_at=timezone.now())
    Worker.objects.create(name="host:2", queues="background", seen_at=timezone.now() - 4 * BEAT)
    reply = client.get("/health/")
    assert reply.status_code == 503 and not reply.cookies
    assert reply.json() == {"database": True, "interactive": True, "background": False}
    assert client.get("/health/interactive/").status_code == 200
    assert client.get("/health/redis/").status_code == 404
    Worker.objects.update(seen_at=timezone.now())
    assert client.get("/health/").status_code == 200


def test_an_outage_is_a_no_and_gives_no_cause(db, client, settings, redis):
    def unreachable(*_):
        raise OperationalError("no route to the database at db.test")

    settings.REDIS_URL = redis.url
    redis.kill()
    with connection.execute_wrapper(unreachable):
        reply = client.get("/health/")
    assert reply.status_code == 503
    assert reply.json() == dict.fromkeys(["database", "redis", "interactive", "background"], False)
