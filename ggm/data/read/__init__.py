"""From what the user gave to a sheet of named columns."""

import os
import re
from collections.abc import Callable
from functools import partial
from typing import Any

from ggm.core.errors import InputError
from ggm.core.progress import stage
from ggm.core.settings import Settings
from ggm.data.read.excel import read_workbook
from ggm.data.read.omics import read_geo, read_h5ad, read_matrix_market, read_npy, read_rds
from ggm.data.read.sheet import Sheet
from ggm.data.read.stream import Stream, open_stream
from ggm.data.read.text import read_text
from ggm.data.read.typed import read_labelled, read_object, read_parquet

# Files are known by how they begin, since a ".xls" is often text and standard input has no name.
_READERS: dict[bytes, Callable[[Stream, Settings], Sheet]] = {
    rb"PK\x03\x04|\xd0\xcf\x11\xe0": read_workbook,
    rb"PAR1\x15": read_parquet,
    rb"\$FL[23]": partial(read_labelled, "SPSS", "read_sav"),
    rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01": partial(read_labelled, "Stata", "read_dta"),
    rb"\x00{12}\xc2\xea\x81\x60": partial(read_labelled, "SAS", "read_sas7bdat"),
    rb"HEADER RECORD\*{7}": partial(read_labelled, "SAS", "read_xport"),
    rb"(?s).{40}ASCII SPSS PORT FILE": partial(read_labelled, "SPSS", "read_por"),
    rb"\x93NUMPY": read_npy,
    rb"%%MatrixMarket": read_matrix_market,
    rb'(\xef\xbb\xbf)?\s*"?!(Series|Sample)_': read_geo,
    rb"\x89HDF": read_h5ad,
    rb"X\n\x00\x00\x00": read_rds,
    rb"": read_text,
}


def read_sheet(data: Any, settings: Settings) -> Sheet:
    """Read a path, "-" for standard input, an open file, a DataFrame or an array."""
    if not isinstance(data, str | os.PathLike) and not hasattr(type(data), "read"):
        return read_object(data)
    with stage("Reading"), open_stream(data) as stream:
        start = stream.head(64)
        read = next(read for magic, read in _READERS.items() if re.match(magic, start))
        if settings.sheet is not None and read is not read_workbook:
            raise InputError("`--sheet` is for Excel workbooks, and this is not one. Leave it out.")
        return read(stream, settings)
