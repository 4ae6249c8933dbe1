"""From a path, standard input or an open file to decompressed bytes that can be read twice."""

import bz2
import gzip
import hashlib
import io
import lzma
import os
import sys
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ggm.data.limits import MOST_WORKBOOK_BYTES, check_bytes
from ggm.data.table import Source
from ggm.errors import InputError, name_list, suggestion

_CHUNK = 2**22


@dataclass(frozen=True)
class Stream:
    """A seekable binary `file` of `size` bytes."""

    file: Any
    size: int
    source: Source

    def head(self, size: int) -> bytes:
        self.file.seek(0)
        start: bytes = self.file.read(size)
        self.file.seek(0)
        return start

    def tail(self, size: int) -> bytes:
        self.file.seek(max(0, self.size - size))
        end: bytes = self.file.read()
        return end

    def without_tail(self, size: int) -> "Stream":
        if not size:
            return self
        file = io.BufferedReader(_Beginning(self.file, self.size - size))
        return Stream(file, self.size - size, self.source)


class _Beginning(io.RawIOBase):
    """The first `size` bytes of a file."""

    def __init__(self, file: Any, size: int) -> None:
        self._file, self._size = file, size

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        return int(self._file.seek(offset, whence))

    def readinto(self, buffer: Any) -> int:
        return int(self._file.readinto(memoryview(buffer)[: self._size - self._file.tell()]))


@contextmanager
def open_stream(data: Any) -> Iterator[Stream]:
    with ExitStack() as stack:
        file, name, paths = _open(data, stack)
        size = file.seek(0, os.SEEK_END)
        check_bytes(size)
        file.seek(0)
        digest = hashlib.file_digest(file, "sha256").hexdigest()
        stream = Stream(file, size, Source(name, digest, paths=paths))
        start = stream.head(4)
        for magic, unpack in _UNPACKERS.items():
            if start.startswith(magic):
                stream = _unpacked(stream, unpack, stack)
        yield stream


@contextmanager
def refusing_damage(kind: str) -> Iterator[None]:
    """Turn whatever a library raises over a broken file into a refusal."""
    try:
        yield
    except (InputError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # A panic in a Rust library is not an Exception.
        reason = " ".join(str(error).split())[:200] or type(error).__name__
        raise InputError(
            f"This {kind} file cannot be read ({reason}). It may be damaged, cut short or "
            "protected by a password. Save it again, or save it as CSV."
        ) from error


def _open(data: Any, stack: ExitStack) -> tuple[Any, str, tuple[str, ...]]:
    if hasattr(data, "read"):
        return _buffered(data), "data", ()
    if data == "-":
        return _buffered(getattr(sys.stdin, "buffer", sys.stdin)), "stdin", ()
    if "://" in str(data):
        raise InputError("ggm reads local files only. Download the file and give its path.")
    path = Path(os.path.expanduser(data))  # noqa: PTH111 (Path's own raises on an unknown user)
    try:
        file = stack.enter_context(path.open("rb"))
    except FileNotFoundError:
        near = [other.name for other in path.parent.glob("*")]
        hint = suggestion(path.name, near) or " Check the path."
        raise InputError(f"There is no file '{data}'.{hint}") from None
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", error)
        raise InputError(f"'{data}' cannot be opened: {reason}. Give a data file.") from error
    return file if path.is_file() else _buffered(file), path.name, (str(path.absolute()),)


def _buffered(file: Any) -> io.BytesIO:
    buffer = io.BytesIO()
    while chunk := file.read(_CHUNK):
        buffer.write(chunk.encode() if isinstance(chunk, str) else chunk)
        check_bytes(buffer.tell())
    return buffer


def _unpacked(stream: Stream, unpack: Callable[[Any], Any], stack: ExitStack) -> Stream:
    """Measure the contents without keeping them, so that a huge file costs no memory."""
    with refusing_damage("compressed"):
        file = stack.enter_context(unpack(stream.file))
        size = 0
        while chunk := file.read(_CHUNK):
            size += len(chunk)
            check_bytes(size)
    return Stream(file, size, stream.source)


def _zip_member(file: Any) -> Any:
    """The one file in an archive. A workbook is an archive too, and stays as it is."""
    archive = zipfile.ZipFile(file)
    size = sum(member.file_size for member in archive.infolist())
    if {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
        check_bytes(size, MOST_WORKBOOK_BYTES)
        return file
    check_bytes(size)
    names = [n for n in archive.namelist() if not n.endswith("/") and "__MACOSX" not in n]
    if len(names) != 1:
        raise InputError(f"The archive holds {name_list(names)}. Unpack it and give one file.")
    return archive.open(names[0])


_UNPACKERS: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh9": bz2.open,
    b"\xfd7zX": lzma.open,
    b"PK\x03\x04": _zip_member,
}
