"""The one kind of refusal."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class MetrologyError(ValueError):
    """Input that cannot be measured. The message says what arrived, why, and what would work."""


@contextmanager
def reading(path: Path, kind: str) -> Iterator[None]:
    """Turn whatever a decoder raises for a damaged file into a refusal that names the file."""
    if not path.is_file():
        raise MetrologyError(f"{path} is not a file; check the path")
    with decoding(path, kind):
        yield


@contextmanager
def decoding(path: object, kind: str) -> Iterator[None]:
    """The same for a folder, or a member of an archive."""
    try:
        yield
    except MetrologyError:
        raise
    except Exception as error:  # decoders share no exception type
        cause = " ".join(str(error).split()) or type(error).__name__
        cause = f"it lacks {cause}" if isinstance(error, KeyError) else cause
        raise MetrologyError(f"{path} cannot be read as {kind} ({cause}); save or copy it again") from error
