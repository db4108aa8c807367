from django.apps import AppConfig
from django.utils.module_loading import autodiscover_modules


class RunsConfig(AppConfig):
    name = "mlpie.runs"
    verbose_name = "Tables and runs"

    def ready(self) -> None:
        autodiscover_modules("problem")
