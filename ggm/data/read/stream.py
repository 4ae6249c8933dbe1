"""From a path, standard input or an open file to decompressed bytes that can be read twice."""

import bz2
import gzip
import hashlib
import lzma
import os
import re
import sys
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ggm.core.errors import InputError
from ggm.core.wording import name_list, suggestion
from ggm.data.limits import MOST_WORKBOOK_BYTES, check_bytes
from ggm.data.table import Source

_CHUNK = 2**22
_MOST_BYTES_IN_MEMORY = 2**28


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


@contextmanager
def open_stream(data: Any) -> Iterator[Stream]:
    with ExitStack() as stack:
        stream = _open(data, stack)
        check_bytes(stream.size)
        stream.file.seek(0)
        digest = hashlib.file_digest(stream.file, "sha256").hexdigest()
        stream = replace(stream, source=replace(stream.source, sha256=digest))
        start = stream.head(4)
        unpack = next(
            (unpack for magic, unpack in _UNPACKERS.items() if re.match(magic, start)), None
        )
        with refusing_damage("compressed"):
            if unpack and (contents := unpack(stream.file)):
                stream = copied(stack.enter_context(contents), stream.source, stack)
        yield stream


def copied(file: Any, source: Source, stack: ExitStack) -> Stream:
    """The contents of a `file` that can be read only once, with text as UTF-8."""
    copy = stack.enter_context(tempfile.SpooledTemporaryFile(_MOST_BYTES_IN_MEMORY))  # noqa: SIM115
    while chunk := file.read(_CHUNK):
        copy.write(chunk.encode(errors="replace") if isinstance(chunk, str) else chunk)
        check_bytes(copy.tell())
    return Stream(copy, copy.tell(), source)


@contextmanager
def refusing_damage(kind: str) -> Iterator[None]:
    """Turn whatever a library raises over a broken file into a refusal."""
    try:
        yield
    except (InputError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # A panic in a Rust library is not an Exception.
        reason = " ".join(str(error).split())[:200] or type(error).__name__
        if isinstance(error, UnicodeError) or "encoding" in reason:
            raise InputError(
                f"This {kind} file holds text that is not in the encoding it states ({reason}). "
                "Name the right one with `--encoding`, such as cp1252 or gbk."
            ) from error
        raise InputError(
            f"This {kind} file cannot be read ({reason}). It may be damaged, cut short or "
            "protected by a password. Save it again, or save it as CSV."
        ) from error


def _open(data: Any, stack: ExitStack) -> Stream:
    if hasattr(data, "read"):
        return copied(data, Source("data"), stack)
    if data == "-":
        return copied(getattr(sys.stdin, "buffer", sys.stdin), Source("stdin"), stack)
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
    source = Source(path.name, paths=(str(path.absolute()),))
    if not path.is_file():
        return copied(file, source, stack)
    return Stream(file, file.seek(0, os.SEEK_END), source)


def _zip_member(file: Any) -> Any:
    """The one file in an archive. None for a workbook, which is an archive too."""
    archive = zipfile.ZipFile(file)
    size = sum(member.file_size for member in archive.infolist())
    if {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
        check_bytes(size, MOST_WORKBOOK_BYTES)
        return None
    check_bytes(size)
    names = [n for n in archive.namelist() if not n.endswith("/") and "__MACOSX" not in n]
    if len(names) != 1:
        raise InputError(f"The archive holds {name_list(names)}. Unpack it and give one file.")
    return archive.open(names[0])


_UNPACKERS: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b": gzip.open,
    rb"BZh[1-9]": bz2.open,
    b"\xfd7zX": lzma.open,
    b"PK\x03\x04": _zip_member,
}
