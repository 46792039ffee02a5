"""The one exception that is shown to users."""


class CamtrailError(Exception):
    """A failure that a user can act on. Its message names the cause and is shown as it stands."""
