"""The errors that Convline raises on purpose."""


class ConvlineError(Exception):
    """A problem that its message explains in full; no traceback is needed."""


class InputError(ConvlineError, ValueError):
    """A request, a setting or a data file is not valid."""


class ModelError(ConvlineError):
    """A checkpoint or a base model is missing or damaged."""
