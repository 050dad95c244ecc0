"""Fetching one official file, with a progress bar."""

from pathlib import PurePosixPath

import httpx

from convline.errors import ConvlineError
from convline.progress import progress_bar

_SILENCE_SECONDS = 60


def download(url: str) -> bytes:
    try:
        with httpx.stream("GET", url, follow_redirects=True, timeout=_SILENCE_SECONDS) as response:
            if response.status_code == httpx.codes.OK:
                return _body(response, PurePosixPath(url).name)
            cause = f"HTTP {response.status_code} {response.reason_phrase}"
    except httpx.HTTPError as error:
        cause = str(error) or type(error).__name__
    raise ConvlineError(f"cannot download {url}: {cause}. If you have a copy, import it with --from")


def _body(response: httpx.Response, name: str) -> bytes:
    chunks = []
    with progress_bar() as bar:
        task = bar.add_task(name, total=int(response.headers.get("Content-Length", 0)) or None)
        for chunk in response.iter_bytes():
            chunks.append(chunk)
            bar.update(task, completed=response.num_bytes_downloaded)  # as sent, before any decompression
    return b"".join(chunks)
