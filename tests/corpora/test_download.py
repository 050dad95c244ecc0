import gzip
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import PurePosixPath

import pytest

from convline.cli import main
from convline.corpora.catalogue import CORPORA
from convline.corpora.originals import Original, named

CORPUS = "你养猫吗\t\t养\t\t可爱吗\t\t猫可爱吗\n".encode() * 20
PACKED = gzip.compress(CORPUS)
ANSWERS = {
    "plain": (200, {"Content-Length": len(CORPUS)}, CORPUS),
    "unsized": (200, {}, CORPUS),
    "compressed": (200, {"Content-Length": len(PACKED), "Content-Encoding": "gzip"}, PACKED),
    "moved": (302, {"Location": "/plain/corpus.txt"}, b""),
    "gone": (404, {}, b""),
    "cut": (200, {"Content-Length": 2 * len(CORPUS)}, CORPUS),
    "parked": (200, {}, b"<html>This domain is for sale</html>"),
}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        status, headers, body = ANSWERS[self.path.split("/")[1]]
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def fetch(out, monkeypatch):
    """Runs the command with REWRITE's address moved to a local server."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()

        def run(answer):
            url = f"http://127.0.0.1:{server.server_port}/{answer}/corpus.txt"
            monkeypatch.setitem(CORPORA, "rewrite", replace(CORPORA["rewrite"], urls=(url,)))
            return main(["data", "rewrite", "--out", str(out)])

        yield run
        server.shutdown()


@pytest.mark.parametrize("answer", ["plain", "unsized", "compressed", "moved"])
def test_a_download_equals_an_import(fetch, convert, out, answer):
    assert fetch(answer) == 0
    downloaded = out.rename(out.with_name("downloaded"))
    convert("rewrite", {"corpus.txt": CORPUS})
    for name in ("SOURCE", "train.jsonl.gz", "dev.jsonl.gz", "test.jsonl.gz"):
        assert (downloaded / name).read_bytes() == (out / name).read_bytes()


@pytest.mark.parametrize(
    ("answer", "cause"), [("gone", "HTTP 404"), ("cut", "complete message body"), ("parked", "4 fields")]
)
def test_a_failed_download_names_the_address_and_writes_nothing(fetch, out, capsys, answer, cause):
    assert fetch(answer) == 2
    message = capsys.readouterr().err
    assert f"/{answer}/corpus.txt" in message
    assert cause in message
    assert not out.exists()


@pytest.mark.parametrize("corpus", CORPORA.values(), ids=list(CORPORA))
def test_each_address_names_a_file_that_its_reader_takes(corpus):
    for url in corpus.urls:
        assert url.startswith("https://")
        assert named([Original(PurePosixPath(url).name, url, b"")], "*.zip", *corpus.patterns)
