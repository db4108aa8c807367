"""Messages that are committed together."""

import asyncio
from functools import partial

import pytest
from asgiref.sync import async_to_sync
from django.contrib.auth.models import Group
from django.db import connection

from survey.comparison.commits import GroupCommitter


@pytest.mark.django_db(transaction=True)
def test_changes_share_a_commit_that_comes_before_any_report_and_fail_alone():
    transactions = set()

    def make(name):
        transactions.add(connection.atomic_blocks[0])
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

    first, failed, last = async_to_sync(crowd)()
    assert (first, type(failed), last) == (("a", False), KeyError, ("c", False))
    assert len(transactions) == 1
    assert sorted(Group.objects.values_list("name", flat=True)) == ["a", "c"]
