"""Django's settings. docs/deployment.md lists the environment variables that they read."""

import math
import os
import warnings
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from django.http.request import split_domain_port
from joblib import cpu_count

from mlpie import assets
from mlpie.site import environment
from mlpie.site.home import home_folder, secret_key

HOME = home_folder()
REDIS_URL = environment.redis_url()
PUBLIC_URL = environment.public_url()
LEASE_SECONDS = environment.positive("MLPIE_LEASE_SECONDS", 6)
CORES = math.ceil(environment.positive("MLPIE_CORES", cpu_count()))  # Those it may use.
WORKERS = min(CORES, 4)  # For people who are answering, unless `mlpie serve` is told otherwise.
WEB_PROCESSES = math.ceil(environment.positive("MLPIE_WEB_PROCESSES", 1 if CORES < 4 else 2))
SEATS_A_WORKER = 25
SEATS = math.ceil(environment.positive("MLPIE_SEATS", SEATS_A_WORKER * WORKERS))
DATABASE_POOL = math.ceil(environment.positive("MLPIE_DATABASE_POOL", 16))  # See asgi.py.

DEBUG = False
SECRET_KEY = os.environ.get("MLPIE_SECRET_KEY") or secret_key(HOME)
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]"]
if PUBLIC_URL:
    ALLOWED_HOSTS.append(split_domain_port(PUBLIC_URL.partition("://")[2])[0])
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
if PUBLIC_URL.startswith("https://"):
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_REDIRECT_EXEMPT = ["^health/"]  # A container asks over plain HTTP.
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

PROBLEMS = ["mlpie.problems.tables", "mlpie.problems.robots"]
INSTALLED_APPS = [
    "mlpie.work",
    "mlpie.runs",
    *PROBLEMS,
    "survey",
    "survey.review",
    "mlpie.site",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "mlpie.site.middleware.content_security_policy",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "mlpie.site.submissions.SubmitOnce",
    "mlpie.site.middleware.KnownFailures",
]
ROOT_URLCONF = "mlpie.site.urls"
ASGI_APPLICATION = "mlpie.site.asgi.application"
LOGIN_URL = LOGOUT_REDIRECT_URL = "sign-in"
LOGIN_REDIRECT_URL = "home"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator", "OPTIONS": options}
    for name, options in [
        ("MinimumLength", {"min_length": 12}),
        ("CommonPassword", {}),
        ("UserAttributeSimilarity", {}),
    ]
]

database: dict[str, Any] = {"ENGINE": "django.db.backends.sqlite3", "NAME": HOME / "db.sqlite3"}
if os.environ.get("DATABASE_URL"):
    database = environment.database_from_url()
database["CONN_MAX_AGE"] = None
if "sqlite" in database["ENGINE"]:
    # Under SQLite's defaults, most writes fail when several processes share the file.
    database["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 20,
        # A commit is on the disk before it returns, and what is deleted is overwritten. Workers
        # empty the log sooner than this, so that no answer waits for it.
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA fullfsync=ON; "
        "PRAGMA secure_delete=ON; PRAGMA journal_size_limit=33554432; "
        "PRAGMA wal_autocheckpoint=4000",
    }
DATABASES = {"default": database}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = "UTC"
# Only a study's pages for participants are translated.
LANGUAGES = [("en", "English"), ("it", "Italian"), ("de", "German"), ("es", "Spanish")]
LANGUAGE_CODE = "en"

plotly = Path(find_spec("plotly").origin).parent  # type: ignore[union-attr,arg-type]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [assets.TEMPLATES],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]
STATIC_URL = "/static/"
STATICFILES_DIRS = [assets.STATIC, ("plotly", plotly / "package_data")]
WHITENOISE_USE_FINDERS = True
# WhiteNoise reads a file whole under ASGI, which suits files of this size.
warnings.filterwarnings("ignore", "StreamingHttpResponse must consume synchronous iterators")
MEDIA_ROOT = HOME / "files"  # Never served as it is.
DATA_UPLOAD_MAX_NUMBER_FIELDS = 7000

if REDIS_URL:
    CHANNEL_LAYERS = {
        "default": {
            "BACKEND": "channels_redis.pubsub.RedisPubSubChannelLayer",
            "CONFIG": {"hosts": [{"address": REDIS_URL, "socket_connect_timeout": 2}]},
        }
    }
CELERY_BROKER_URL = REDIS_URL or "memory://"
# A lost message costs a few seconds, since the sweeper sends it again. So nothing waits for Redis.
CELERY_BROKER_TRANSPORT_OPTIONS = {
    "socket_connect_timeout": 2,
    "max_retries": 0,
    "global_keyprefix": os.environ.get("MLPIE_REDIS_PREFIX", ""),
}
CELERY_TASK_PUBLISH_RETRY = False
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_DEFAULT_QUEUE = "background"
CELERY_TASK_QUEUES: dict[str, dict[str, str]] = {
    name: {"exchange": name, "routing_key": name} for name in ("interactive", "background")
}
# Together, these keep a busy worker from holding a message that an idle one could take.
CELERY_TASK_ACKS_LATE = True
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_DB_REUSE_MAX = 1000  # Tasks for each database connection.
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_WORKER_CANCEL_LONG_RUNNING_TASKS_ON_CONNECTION_LOSS = False

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "{asctime} {levelname} {name}: {message}", "style": "{"}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {"django": {"handlers": [], "level": "ERROR"}},
}
