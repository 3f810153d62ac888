"""Words for the commands that rsclf suggests."""

import platform
import re
import shlex

from rsclf.support.text import printable


def shell_word(text: str) -> str:
    """Return the text quoted for this system's shell. On Windows, that suits cmd and PowerShell."""
    if platform.system() != "Windows":
        return printable(shlex.quote(text))
    if re.fullmatch(r"[\w./\\:-]+", text):
        return text
    return printable('"' + text.replace('"', '""') + '"')
