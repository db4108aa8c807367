"""The product's own settings, on a throwaway home folder and without Redis or PostgreSQL."""

import os
import tempfile

scratch = tempfile.TemporaryDirectory(prefix="mlpie-tests-", ignore_cleanup_errors=True)
for name in ("DATABASE_URL", "REDIS_URL", "MLPIE_URL"):
    os.environ.pop(name, None)
os.environ["MLPIE_HOME"] = scratch.name
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # Or every process would compile the source anew.

from mlpie.site.settings import *  # noqa: E402, F403
from mlpie.site.settings import DATABASES, HOME  # noqa: E402

DATABASES["default"]["TEST"] = {"NAME": HOME / "test.sqlite3"}  # A file, which threads can share.
# Nothing here has to outlast a power cut, and syncing would take a minute of the suite's time.
DATABASES["default"]["OPTIONS"] = {**(SQLITE_OPTIONS := DATABASES["default"]["OPTIONS"])}
DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"
os.fsync = lambda descriptor: None
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
