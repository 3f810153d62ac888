"""Reading the files of Stata, SAS and SPSS."""

import codecs
import io
import re
import warnings

import numpy as np
import pandas as pd

from rsclf.data import limits
from rsclf.data.files.readers.data_file import DataFile
from rsclf.data.files.table import RawTable, column_names
from rsclf.errors import InputError
from rsclf.support.text import printable

# The pattern of their first bytes, their name, and the function of pyreadstat that reads them.
# pandas' own reader of SAS transport files turns 0 into 5e-79.
STATISTICS_FORMATS = [
    (rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01\x00", "Stata", "read_dta"),
    (rb"\x00{12}\xc2\xea\x81\x60", "SAS", "read_sas7bdat"),
    (rb"HEADER RECORD\*{7}LIB", "SAS transport", "read_xport"),
    (rb"\$FL[23]@", "SPSS", "read_sav"),
]
# pyreadstat leaves a date as a number unless its display format is a common one. These are the
# others: the format's pattern, the date that 0 stands for, and what the number counts.
_DATE_FORMATS = [
    (r"%-?t?d", "1960-01-01", np.timedelta64(1, "D")),
    (r"%-?t[cC]", "1960-01-01", np.timedelta64(1, "ms")),
    (r"%-?tw", "1960-01-01", np.timedelta64(31_556_952 // 52, "s")),  # its year has 52 weeks
    (r"%-?tm", "1960-01", np.timedelta64(1, "M")),
    (r"%-?tq", "1960-01", np.timedelta64(3, "M")),
    (r"%-?th", "1960-01", np.timedelta64(6, "M")),
    (r"(MO|Q|WK)YR|JDATE", "1582-10-14", np.timedelta64(1, "s")),  # SPSS's. The rest are SAS's
    (
        r"DATETIME|DATEAMPM|MDYAMPM|DT(DATE|MONYY|WKDATX|YEAR|YYQC)|NLDATM|(E|B|IS)8601D[NTXZ]",
        "1960-01-01",
        np.timedelta64(1, "s"),
    ),
    (
        r"DATE|DDMMYY|MMDDYY|MMYY|YYMM|YYMON|MONYY|YYQ|WEEKDAT|WORDDAT|JULIAN|NLDATE|YEAR\d*\.?$"
        r"|(E|B|IS)8601DA",
        "1960-01-01",
        np.timedelta64(1, "D"),
    ),
]


def read_statistics_file(file: DataFile, format_name: str, reader: str) -> RawTable:
    """Return the table in a Stata, SAS or SPSS file, with value labels in place of their codes."""
    import pyreadstat  # slow to import

    content, encoding = io.BytesIO(file.start(-1)), file.options.encoding
    if encoding:  # pyreadstat takes iconv's names, of which latin-1 is not one
        encoding = codecs.lookup(encoding).name.replace("_", "-").replace("mac-roman", "macintosh")
    try:
        with warnings.catch_warnings(action="ignore"):
            frame, metadata = getattr(pyreadstat, reader)(content, encoding=encoding)
            frame = pyreadstat.set_value_labels(frame, metadata)
    except Exception as error:  # it meets a damaged file with errors of many kinds
        raise InputError(
            f"{file.source} cannot be read as {format_name} data ({printable(error)}).\n"
            "Save it again, or export it as CSV. If only its text is at fault, pass --encoding."
        ) from None
    limits.check_shape(file.source, *frame.shape)
    for name, column in frame.select_dtypes("category").items():
        # Labels on only some values, as in 99 = "refused", do not make a measurement nominal.
        if column.cat.categories.inferred_type != "string":
            frame[name] = column.astype(object)
    for name, display_format in metadata.original_variable_types.items():
        for pattern, origin, step in _DATE_FORMATS:
            if re.match(pattern, display_format or "") and _holds_numbers(frame[name]):
                moments = np.datetime64(origin) + frame[name].to_numpy(np.float64) * step
                frame[name] = moments.astype("datetime64[ms]")
    frame.index, frame.columns = pd.RangeIndex(1, len(frame) + 1), column_names(frame.columns)
    return RawTable(file.source, frame, "row", declares_types=True)


def _holds_numbers(column: pd.Series) -> bool:
    # Whole numbers with gaps come as objects.
    return pd.api.types.infer_dtype(column) in ("floating", "integer", "mixed-integer-float")
