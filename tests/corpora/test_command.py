import subprocess
import sys
from pathlib import Path

import pytest

from convline.cli import main
from convline.corpora.catalogue import CORPORA

LINE = "a\t\tb\t\tc\t\td\n"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_the_list_gives_each_credit_and_licence(capsys):
    assert main(["data"]) == 0
    listing = capsys.readouterr().out
    assert list(CORPORA) == ["rewrite", "canard", "dailydialog", "topical-chat"]
    assert all(corpus.credit in listing and corpus.licence in listing for corpus in CORPORA.values())


def test_the_list_loads_no_heavy_library():
    script = "from convline.cli import main; main(['data']); import sys; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert not {"httpx", "rich", "torch"} & set(loaded.split())


def test_the_licence_is_shown_and_kept(convert, out, capsys):
    convert("REWRITE", {"corpus.txt": LINE})
    assert "Licence: no licence stated" in capsys.readouterr().out
    assert (out / "SOURCE").read_text().splitlines() == [CORPORA["rewrite"].source]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["canard", "--from", "dev.json"], "NAME --out DIR"),
        (["--out", "out"], "NAME --out DIR"),
        (["canard", "--out", "out", "--from", "dev.json"], "dev.json: no such file"),
        (["canard", "--out", __file__, "--from", "dev.json"], "is not a folder"),
    ],
)
def test_bad_arguments(arguments, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["data", *arguments]) == 2
    assert message in capsys.readouterr().err


def test_another_corpus_is_not_overwritten(convert, place, out, capsys):
    convert("rewrite", {"corpus.txt": LINE})
    folder = place({"dialogues_train.txt": "Hi . __eou__"})
    assert main(["data", "dailydialog", "--out", str(out), "--from", folder]) == 2
    assert "SOURCE credits other data" in capsys.readouterr().err


def test_a_full_disk_leaves_the_old_files(convert, place, out, monkeypatch, capsys):
    convert("rewrite", {"corpus.txt": LINE * 20})
    before, folder, write = contents(out), place({"corpus.txt": LINE * 40}), Path.write_bytes

    def fill_up(path, content):
        write(path, content)
        if "test" in path.name:
            raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fill_up)
    assert main(["data", "rewrite", "--out", str(out), "--from", folder]) == 2
    assert "test.jsonl.gz: No space left" in capsys.readouterr().err
    assert contents(out) == before
