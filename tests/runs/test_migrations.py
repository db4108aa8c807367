from io import StringIO

from django.core.management import call_command


def test_the_migrations_match_the_models(db):
    printed = StringIO()
    call_command("makemigrations", "--check", "--dry-run", stdout=printed)
    assert "No changes detected" in printed.getvalue()
