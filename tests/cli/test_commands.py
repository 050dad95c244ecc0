import json
import subprocess
import sys
from pathlib import Path

import pytest

from convline.cli import main

FOLLOW_UP = {"history": ["你喜欢周杰伦吗", "喜欢"], "utterance": "他多大了", "id": 7}


def output(capsys):
    return [json.loads(line) for line in capsys.readouterr().out.splitlines()]


def test_the_installed_command_answers_a_line_before_its_input_ends():
    command = [Path(sys.executable).with_name("convline"), "rewrite"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(json.dumps(FOLLOW_UP).encode() + b"\n")
        process.stdin.flush()
        result = json.loads(process.stdout.readline())
    assert process.returncode == 0
    assert result["rewrite"] == "周杰伦多大了"
    assert result["edits"] == [{"start": 0, "end": 1, "text": "周杰伦"}]


def test_a_bad_line_keeps_its_place(tmp_path, capsys):
    lines = [
        '\ufeff{"utterance": "hi"}',
        "oops",
        "",
        "[]",
        '{"history": []}',
        "x" * 2**21,
        '{"utterance": "bye"}',
    ]
    (tmp_path / "in.jsonl").write_bytes("\r\n".join(lines).encode())
    assert main(["rewrite", str(tmp_path / "in.jsonl")]) == 1
    first, *errors, last = output(capsys)
    assert (first["rewrite"], last["rewrite"]) == ("hi", "bye")
    for row, cause in zip(errors, ["not valid JSON", "JSON object", "'utterance'", "limit"], strict=True):
        assert cause in row["error"]


def test_analyze(jsonl, capsys):
    assert main(["analyze", str(jsonl([{"utterance": "do you know tom brady?"}]))]) == 0
    [row] = output(capsys)
    assert (row["language"], row["topic"]) == ("en", "Sports")
    assert row["entities"] == [
        {"text": "tom brady", "start": 12, "end": 21, "label": "PER", "restored": False}
    ]


def test_reply(jsonl, capsys):
    rows = [
        {"utterance": "how much is tea?", "notes": ["Tea costs $2."], "convlines": ["$2"]},
        {"utterance": ""},
    ]
    assert main(["reply", str(jsonl(rows)), "--seed", "0", "--device", "cpu", "--profile", "chat"]) == 0
    answer, empty = output(capsys)
    assert "$2" in answer["reply"] and answer["notes"] == ["notes[0]"]
    assert (answer["fallback"], empty["fallback"]) == (None, "empty")


@pytest.mark.parametrize("arguments", [["rewrite", "nowhere.jsonl"], ["evaluate", "topics", "nowhere.jsonl"]])
def test_a_missing_file_is_one_line(arguments, capsys):
    assert main(arguments) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert "nowhere.jsonl" in line


def test_evaluate_lists_errors(jsonl, tmp_path, capsys):
    rows = [{**FOLLOW_UP, "rewrite": "周杰伦多大了"}, {**FOLLOW_UP, "rewrite": "刘德华多大了"}]
    assert main(["evaluate", "rewriter", str(jsonl(rows)), "--errors", str(tmp_path / "errors.jsonl")]) == 0
    assert json.loads(capsys.readouterr().out)["exact_match"] == 50
    assert json.loads((tmp_path / "errors.jsonl").read_text())["found"] == "周杰伦多大了"


@pytest.mark.parametrize(
    ("arguments", "row", "measure"),
    [
        (["entities", "--lower-case"], {"utterance": "Do you know Tom Brady?"}, "f1"),
        (["topics"], {"turns": ["hi", "who won the super bowl"], "topics": [[], ["Sports"]]}, "accuracy"),
        (["chat"], {"utterance": "hello", "convlines": ["jazz"]}, "typed_plan_adherence"),
    ],
)
def test_evaluate(jsonl, capsys, arguments, row, measure):
    assert main(["evaluate", *arguments, str(jsonl([row]))]) == 0
    assert json.loads(capsys.readouterr().out)[measure] == 100
