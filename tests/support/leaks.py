"""Searching the bytes on disk for a secret."""

import re
import shutil
import subprocess
import sys
import zlib
from contextlib import suppress

COPY = "import shutil, sys; shutil.copytree(*sys.argv[1:])"


def files_holding(folder, secret):
    """The names of the files below a folder that hold it: plainly, or in any zlib stream."""

    def holds(data):
        for start in re.finditer(rb"[\x48\x78]", data):
            with suppress(zlib.error):
                if secret.encode() in zlib.decompressobj().decompress(data[start.start() :]):
                    return True
        return secret.encode() in data

    # Another process reads them: closing a database file here would drop this one's locks.
    copy = folder.with_name("copy")
    shutil.rmtree(copy, ignore_errors=True)
    subprocess.run([sys.executable, "-S", "-c", COPY, folder, copy], check=True)
    return [path.name for path in copy.rglob("*") if path.is_file() and holds(path.read_bytes())]
