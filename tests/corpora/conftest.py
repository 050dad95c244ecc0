import gzip
import io
import json
import zipfile

import pytest

from convline.cli import main


def encoded(name, content):
    """A dict under a `.zip` name is an archive's members; other lists and dicts are JSON."""
    if isinstance(content, bytes):
        return content
    if name.endswith(".zip"):
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
            for member, inner in content.items():
                archive.writestr(member, encoded(member, inner))
        return buffer.getvalue()
    data = (content if isinstance(content, str) else json.dumps(content)).encode()
    return gzip.compress(data) if name.endswith(".gz") else data


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def place(tmp_path):
    def write(files):
        for name, content in files.items():
            path = tmp_path / "in" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(encoded(name, content))
        return str(tmp_path / "in")

    return write


@pytest.fixture
def convert(place, out):
    """Imports the files with the command, and returns the rows of each split."""

    def run(name, files):
        assert main(["data", name, "--out", str(out), "--from", place(files)]) == 0
        return {
            path.name.split(".")[0]: list(map(json.loads, gzip.decompress(path.read_bytes()).splitlines()))
            for path in out.glob("*.jsonl.gz")
        }

    return run


@pytest.fixture
def refusal(place, out, capsys):
    """The message for files that must be refused with nothing written."""

    def run(name, files):
        assert main(["data", name, "--out", str(out), "--from", place(files)]) == 2
        assert not out.exists()
        return capsys.readouterr().err

    return run
