"""What the simulator raises."""


class InputError(ValueError):
    """A body, world, task or controller that cannot be used. The message gives the cause."""


class UnavailableError(RuntimeError):
    """Taichi, or the back end that was asked for, is not available on this machine."""
