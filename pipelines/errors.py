"""The errors that Hindcast expects. Each message is one sentence: the cause, then what to do."""


class HindcastError(Exception):
    """An expected failure, which is shown to the user without a traceback."""

    exit_status = 1


class InputError(HindcastError):
    """A file, setting, argument or home cannot be used."""

    exit_status = 2


class DamageError(InputError):
    """A stored file is missing, or has changed since it was written."""


class EndpointError(InputError):
    """A language model's endpoint rejects the key, the model or a setting."""


class RefusalError(HindcastError):
    """A check failed, or a step's inputs cannot be trusted."""


class ModelError(HindcastError):
    """A language model gave no answer, or the budget is used up. Earlier replies stay cached."""


def as_input_error(error: OSError) -> InputError:
    """Turn an error such as a full disk or a denied permission into a message for the user."""
    place = error.filename or "The home"
    return InputError(
        f"{place} cannot be used ({error.strerror}); "
        "check its permissions and free space, or pass --home."
    )
