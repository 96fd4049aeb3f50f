"""The ways in which Hindcast says no. Each message is one sentence with the cause and the cure."""


class HindcastError(Exception):
    """An expected failure, shown without a traceback."""

    exit_status = 1


class InputError(HindcastError):
    """A file, setting, argument or home that cannot be used."""

    exit_status = 2


class DamageError(InputError):
    """A stored file is missing, or is not as it was written."""


class EndpointError(InputError):
    """A language model's endpoint will not take the key, the model or a setting."""


class RefusalError(HindcastError):
    """A check failed, or a step's inputs cannot be trusted."""


class ModelError(HindcastError):
    """A language model gave no answer, or the budget is used up. What it did answer is kept."""


def unusable(error: OSError) -> InputError:
    """A full disk, or a folder that may not be written."""
    place = error.filename or "The home"
    return InputError(
        f"{place} cannot be used ({error.strerror}); check its permissions and free space, or pass --home."
    )
