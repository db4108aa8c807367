import signal
import time

import pytest
from django.test import RequestFactory

from mlpie.runs import throttle
from mlpie.runs.throttle import Counter, Limit, counter, network_of


@pytest.fixture
def clock(monkeypatch):
    now = [time.time()]
    monkeypatch.setattr(time, "time", lambda: now[0])
    return now


def network(address):
    return network_of(RequestFactory().get("/", REMOTE_ADDR=address))


def test_a_limit_says_how_long_to_wait_and_then_starts_again(clock):
    limit = Limit("test", 2, 60)
    assert [limit.take("a"), limit.take("a"), limit.take("b")] == [0, 0, 0]
    clock[0] += 45
    assert limit.take("a") == pytest.approx(15)
    clock[0] += 16
    assert limit.take("a") == 0


def test_a_bot_at_twenty_answers_and_twenty_looks_a_second_never_waits(clock):
    for _ in range(40 * 60):
        clock[0] += 1 / 40
        assert throttle.MESSAGES.take("run") == 0


def test_a_class_behind_one_address_joins_and_a_flood_does_not():
    waits = [throttle.JOINING.take("study", network("192.0.2.1")) for _ in range(700)]
    assert not any(waits[:600]) and all(waits[600:])
    assert throttle.JOINING.take("study", network("192.0.2.2")) == 0


def test_a_network_is_an_ipv4_address_or_an_ipv6_prefix():
    assert network("2001:db8::1") == network("2001:db8::ffff:2") != network("2001:db8:0:1::1")
    assert network("::ffff:192.0.2.1") == network("192.0.2.1") != network("::ffff:192.0.2.2")
    assert len(network("192.0.2.1")) == 5
    assert network("no address") == ""


def test_processes_share_counts_that_expire_and_name_nobody(redis, settings, monkeypatch):
    monkeypatch.setattr(throttle, "REDIS_PATIENCE_SECONDS", 60)
    settings.REDIS_URL = redis.url
    limit = Limit("test", 1, 600)
    assert limit.take("alice", "192.0.2.1") == 0
    counter(redis.url).local.clear()  # As another process would find it.
    assert limit.take("alice", "192.0.2.1") > 0
    store = counter(redis.url).redis
    (key,) = store.keys()
    assert b"alice" not in key and b"192.0" not in key and 0 < store.ttl(key) <= 600
    limit.forget("alice", "192.0.2.1")
    assert store.keys() == []


@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGSTOP])
def test_counting_goes_on_while_redis_is_dead_or_hangs(redis, clock, caplog, fault):
    counts = Counter(redis.url)
    assert counts.add("key", 600)[0] == 1
    redis.process.send_signal(fault)
    assert [counts.add("key", 600)[0] for _ in range(3)] == [2, 3, 4]
    assert len(caplog.records) == 1  # Only the first waited for Redis.
    redis.kill()
    redis.start()
    clock[0] += throttle.REDIS_REST_SECONDS
    counts.add("key", 600)
    assert counts.redis.get("key") == b"1"
