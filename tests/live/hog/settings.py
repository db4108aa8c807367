from mlpie.site.settings import *  # noqa: F403
from mlpie.site.settings import INSTALLED_APPS

INSTALLED_APPS += ["tests.live.hog"]
