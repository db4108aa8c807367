import time

import pytest
from django.test import RequestFactory

from mlpie.runs import throttle
from mlpie.runs.models import TurnCount
from mlpie.runs.throttle import LocalLimit, RateLimit, network_of


@pytest.fixture
def clock(monkeypatch):
    now = [time.time()]
    monkeypatch.setattr(time, "time", lambda: now[0])
    return now


def network(address):
    return network_of(RequestFactory().get("/", REMOTE_ADDR=address))


@pytest.mark.parametrize("kind", [RateLimit, LocalLimit])
def test_a_limit_says_how_long_to_wait_and_then_starts_again(db, clock, kind):
    limit = kind("test", 2, 60)
    assert [limit.take("a"), limit.take("a"), limit.take("b")] == [0, 0, 0]
    clock[0] += 45
    assert limit.take("a") == pytest.approx(15)
    clock[0] += 16
    assert limit.take("a") == 0


def test_a_bot_at_twenty_answers_and_twenty_looks_a_second_never_waits(clock):
    for _ in range(40 * 60):
        clock[0] += 1 / 40
        assert throttle.MESSAGES.take("run") == 0


def test_a_class_behind_one_address_joins_and_a_flood_does_not(db):
    assert throttle.JOINING.take("study", network("192.0.2.1")) == 0
    TurnCount.objects.update(turns=2990)
    waits = [throttle.JOINING.take("study", network("192.0.2.1")) for _ in range(20)]
    assert not any(waits[:10]) and all(waits[10:])
    assert throttle.JOINING.take("study", network("192.0.2.2")) == 0


def test_a_network_is_an_ipv4_address_or_an_ipv6_prefix():
    assert network("2001:db8::1") == network("2001:db8::ffff:2") != network("2001:db8:0:1::1")
    assert network("::ffff:192.0.2.1") == network("192.0.2.1") != network("::ffff:192.0.2.2")
    assert len(network("192.0.2.1")) == 5
    assert network("no address") == ""


def test_counts_are_kept_where_all_processes_see_them_and_name_nobody(db, clock):
    limit = RateLimit("test", 1, 600)
    assert limit.take("alice", "192.0.2.1") == 0 < limit.take("alice", "192.0.2.1")
    stored = str(list(TurnCount.objects.values()))
    assert "alice" not in stored and "192.0" not in stored
    clock[0] += 601
    limit.take("bob")
    limit.forget("bob")
    assert not TurnCount.objects.exists()
