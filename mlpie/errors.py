"""The one error that is shown to users as it stands."""


class InputError(ValueError):
    """What the user gave cannot be used. The message is one line and names the cause."""
