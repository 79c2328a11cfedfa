"""The error that users are meant to read."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Something is wrong with a config, a data file or a parameter; the message says what."""


def unknown_name(what: str, name: object, known: Iterable[object], hint: str = "") -> InputError:
    """Suggests the nearest name or, if none is near, lists the choices."""
    import difflib  # jobs import this module, and rarely get here

    choices = {str(choice).lower(): choice for choice in known}
    problem = f"there is no {what} called {name!r}"
    for nearest in difflib.get_close_matches(str(name).lower(), choices, 1):
        return InputError(f"{problem}; did you mean {choices[nearest]!r}?{hint and ' ' + hint}")
    listed = ", ".join(map(str, list(choices.values())[:60])) + (
        ", ..." if len(choices) > 60 else ""
    )
    return InputError(f"{problem}; the choices are: {listed or 'none'}.{hint and ' ' + hint}")


@contextmanager
def about(subject: object) -> Iterator[None]:
    """Open the message of any input error with the file or study that it concerns."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{subject}: {error}") from None


@contextmanager
def exit_on_input_error() -> Iterator[None]:
    """End a command with the message alone: a traceback would bury it."""
    try:
        yield
    except InputError as error:
        sys.exit(f"knnbench: {error}")
