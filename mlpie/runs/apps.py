from django.apps import AppConfig


class RunsConfig(AppConfig):
    name = "mlpie.runs"
    verbose_name = "Tables and runs"
