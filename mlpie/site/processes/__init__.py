"""The processes that the supervisor starts: `python -m mlpie.site.processes KIND [QUEUE]`."""
