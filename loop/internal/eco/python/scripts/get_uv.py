"""Unpacks the newest uv for this machine from the index, into ./bin."""

from __future__ import annotations

import io
import os
import platform
import re
import sys
import zipfile
from urllib.parse import urljoin
from urllib.request import urlopen

PAGE = os.environ["PIP_INDEX_URL"] + "/uv/"
SYSTEM = "macosx" if sys.platform == "darwin" else "linux"
WHEEL = re.compile(rf'href="([^"#]*/uv-([\d.]+)-[^"#]*{SYSTEM}[^"#]*_{platform.machine()}\.whl)')


def rank(link: tuple[str, str]) -> tuple[list[int], bool]:
    """Prefers the build that needs no particular C library."""
    address, version = link
    return [int(part) for part in version.split(".")], "musllinux" in address


with urlopen(PAGE) as page:
    links = [link for line in page if b"data-yanked" not in line for link in WHEEL.findall(line.decode())]
if not links:
    sys.exit("the index has no uv for this machine")
with urlopen(urljoin(PAGE, max(links, key=rank)[0])) as download:
    wheel = zipfile.ZipFile(io.BytesIO(download.read()))
os.mkdir("bin")
with open("bin/uv", "wb") as program:
    program.write(wheel.read(next(name for name in wheel.namelist() if name.endswith("/scripts/uv"))))
os.chmod("bin/uv", 0o755)
