"""Write a file whole or not at all, and never over an input."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from ggm.core.errors import InputError

if TYPE_CHECKING:
    from ggm.analysis.result import Result

Location = str | PathLike[str]
Content = bytes | Iterator[bytes]


def stem_of(name: str) -> str:
    """A data file's name without its folder and extension, for naming what is made from it."""
    return Path(name.removesuffix(".gz")).stem


def inputs_of(result: "Result", layout: object) -> tuple[Location, ...]:
    """The files behind an output: the data, the groups and any saved positions."""
    return (*result.source.paths, *([layout] if isinstance(layout, str | PathLike) else []))


def input_mark(result: "Result") -> str:
    """What tells the report of one input from that of another with the same name."""
    identity = result.source.sha256 or result.source.name, str(result.settings.sheet)
    return hashlib.sha256(ascii(identity).encode()).hexdigest()[:32]


def check_destination(path: Location, protected_paths: Iterable[Location] = ()) -> Path:
    """Refuse a place that cannot or must not be written to. Nothing is created."""
    destination = Path(path).expanduser()
    try:
        problem = _problem(destination, os.fspath(path), protected_paths)
    except (OSError, ValueError) as error:
        problem = f"{getattr(error, 'strerror', error)}. Choose another name."
    if problem:
        raise InputError(f"Cannot write '{path}': {problem}")
    return destination


def write_file(path: Location, content: Content, protected_paths: Iterable[Location] = ()) -> Path:
    """Put `content` at `path` in one step, making its folders. A link is written through."""
    destination = check_destination(path, protected_paths)
    target = Path(os.path.realpath(destination))
    draft = target.with_name(f".ggm-{os.urandom(6).hex()}.tmp")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("wb") as file:
                file.writelines([content] if isinstance(content, bytes) else content)
            if target.exists():
                draft.chmod(target.stat().st_mode)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(
            f"Cannot write '{path}': {error.strerror}. Choose another place."
        ) from error
    return destination


def _problem(destination: Path, spelling: str, protected: Iterable[Location]) -> str | None:
    target = Path(os.path.realpath(destination))
    if target.is_dir() or spelling.endswith(("/", os.sep)):
        return "it is a folder. Give a file name."
    if target.exists():
        if any(Path(other).exists() and target.samefile(other) for other in protected):
            return "it is an input of this analysis. Choose another name."
        if not target.is_file():
            return "it is not an ordinary file. Choose another name."
        if not os.access(target, os.W_OK):
            return "the file is read-only. Choose another name."
    folder = next(parent for parent in target.parents if parent.exists())
    if not folder.is_dir():
        return f"'{folder.name}' is a file, not a folder. Choose another place."
    if not os.access(folder, os.W_OK | os.X_OK):
        return "the folder is read-only. Choose another place."
    return None
