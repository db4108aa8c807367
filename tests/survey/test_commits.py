"""Messages that are committed together."""

import asyncio
from functools import partial

import pytest
from asgiref.sync import async_to_sync
from django.contrib.auth.models import Group
from django.db import connection
from django.test.utils import CaptureQueriesContext

from survey.comparison.commits import GroupCommitter


@pytest.mark.django_db(transaction=True)
def test_changes_share_a_commit_that_comes_before_any_report_and_fail_alone():
    def make(name):
        Group.objects.create(name=name)
        if name == "b":
            raise KeyError(name)
        return name

    def report(name):
        return name, connection.in_atomic_block

    async def crowd():
        committer = GroupCommitter()
        changes = (committer.commit(partial(make, name), report) for name in "abc")
        return await asyncio.gather(*changes, return_exceptions=True)

    with CaptureQueriesContext(connection) as queries:
        first, failed, last = async_to_sync(crowd)()
    assert (first, type(failed), last) == (("a", False), KeyError, ("c", False))
    assert [query["sql"] for query in queries].count("COMMIT") == 1
    assert sorted(Group.objects.values_list("name", flat=True)) == ["a", "c"]
