"""Run files get published, so free text loses its credentials, folders, user name and host name."""

import getpass
import re
import socket
from contextlib import suppress
from pathlib import Path

from launchbench.support import credentials

# The folders of an absolute path, also straight after a one-letter flag as in -I/opt/x.
_FOLDERS = re.compile(r"""(?:(?<![\w.)\]])|(?<=-[A-Za-z]))/(?:[^\s/'":,;=]+/)+""")
_LONGEST = 2000


def scrub(text: str) -> str:
    text = credentials.hide(text)
    names = {socket.gethostname(): "<host>"}
    with suppress(KeyError, OSError, RuntimeError):
        names[getpass.getuser()] = "<user>"
        # By itself, because it may hold spaces.
        if (home := str(Path.home())) != "/":
            text = text.replace(home + "/", "/home/")
    text = _FOLDERS.sub("", text)
    for name, placeholder in names.items():
        if name:
            text = re.sub(rf"(?<![\w-]){re.escape(name)}(?![\w-])", placeholder, text)
    return text[:_LONGEST]
