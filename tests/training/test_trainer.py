"""`convline train`, from JSON Lines to a checkpoint that the engine uses, on small backbones."""

import pytest

from convline import Engine
from convline.cli import main
from convline.runtime.checkpoint import read_manifest
from convline.training import trainer
from convline.training.topics import TopicsRecipe

WORDS = {"Billing": ["invoice", "charge", "refund", "bill"], "Garden": ["rose", "seed", "spade", "weed"]}
TOPICS = [
    {"utterance": f"{opening} {word}", "topic": topic}
    for opening in ("about my", "a question on the", "help with a", "where is the", "what")
    for topic, words in WORDS.items()
    for word in words
]


def train(model, path, out, base, *flags):
    return main(
        ["train", model, str(path), "--out", str(out), "--backbone", base.name, "--rank", "4", *flags]
    )


def test_an_owners_own_topic_set(jsonl, tiny_bert, tmp_path):
    misspelt = [{"utterance": "my bill", "topic": topic} for topic in ("billing", " Billing.", "Ｂilling")]
    path = jsonl(TOPICS + misspelt)
    (tmp_path / "SOURCE").write_text("Our tickets; private\n")
    flags = ["--epochs", "30", "--learning-rate", "0.005", "--evaluations", "1"]
    assert train("topics", path, tmp_path / "out", tiny_bert, *flags) == 0
    engine = Engine(topics=tmp_path / "out")
    assert [engine.analyze(text).topic for text in ("my invoice", "my rose")] == ["Billing", "Garden"]
    assert engine.analyze("my bill").topics.keys() == WORDS.keys()
    assert "Our tickets; private" in (tmp_path / "out" / "README.md").read_text()


def test_a_killed_run_resumes_to_the_same_weights(jsonl, tiny_bert, tmp_path, monkeypatch, capsys):
    path = jsonl(TOPICS)
    assert train("topics", path, tmp_path / "whole", tiny_bert) == 0
    assert train("topics", path, tmp_path / "other", tiny_bert, "--seed", "1") == 0

    inputs = TopicsRecipe.inputs

    def killed_midway(self, batch, progress, device):
        if progress > 0.4:
            raise KeyboardInterrupt
        return inputs(self, batch, progress, device)

    with monkeypatch.context() as patch:
        patch.setattr(trainer, "_SAVE_SECONDS", 0)
        patch.setattr(TopicsRecipe, "inputs", killed_midway)
        assert train("topics", path, tmp_path / "parts", tiny_bert) == 130
    assert train("topics", path, tmp_path / "parts", tiny_bert, "--seed", "1") == 2
    assert "unfinished run with other data or settings" in capsys.readouterr().err
    assert train("topics", path, tmp_path / "parts", tiny_bert) == 0
    assert "Resuming" in capsys.readouterr().err

    whole, parts, other = (read_manifest(tmp_path / name).weights for name in ("whole", "parts", "other"))
    assert whole == parts != other
    assert {file.name for file in (tmp_path / "parts").iterdir()} == {"README.md", "manifest.json", parts}


def test_a_time_budget_ends_the_run(jsonl, tiny_bert, tmp_path):
    assert (
        train("topics", jsonl(TOPICS), tmp_path, tiny_bert, "--epochs", "1000000", "--minutes", "1e-9") == 0
    )
    assert read_manifest(tmp_path).steps == 1


def test_the_papers_one_edit_rewriter(jsonl, tiny_bert, tmp_path):
    rows = [
        {"history": [f"i want {name}", "ok"], "utterance": "who wrote it", "rewrite": f"who wrote {name}"}
        for name in ("dune", "emma", "beloved", "ulysses") * 5
    ]
    flags = ["--max-edits", "1", "--epochs", "40", "--evaluations", "1"]
    assert train("rewriter", jsonl(rows), tmp_path / "out", tiny_bert, *flags) == 0
    result = Engine(rewriter=tmp_path / "out", precision="float32").rewrite(
        "who wrote it", ["i want emma", "ok"]
    )
    assert result.rewrite == "who wrote emma"


def test_an_owners_own_entity_label(jsonl, tiny_bert, tmp_path):
    rows = [{"utterance": "i want Dune now", "entities": [{"start": 7, "end": 11, "label": "BOOK"}]}] * 4
    flags = ["--epochs", "30", "--learning-rate", "0.01", "--evaluations", "1"]
    assert train("entities", jsonl(rows), tmp_path / "out", tiny_bert, *flags) == 0
    [entity] = Engine(entities=tmp_path / "out", precision="float32").analyze("i want dune now").entities
    assert (entity.text, entity.label) == ("dune", "BOOK")


def test_a_generator_from_plain_conversations(jsonl, tiny_llama, tmp_path):
    path = jsonl([{"turns": ["hello", "Try the lemon cake."]}] * 2)
    flags = ["--epochs", "20", "--learning-rate", "0.003", "--evaluations", "2"]
    assert train("generator", path, tmp_path / "out", tiny_llama, *flags) == 0
    assert train("generator", path, tmp_path / "plain", tiny_llama, "--difference", "none") == 0
    trained, barely = (read_manifest(tmp_path / name).scores["perplexity"] for name in ("out", "plain"))
    assert trained < barely / 10
    reply = Engine(generator=tmp_path / "out", guards=False).reply("hello", convlines=["cake"])
    assert reply.fallback is None and "cake" in reply.reply.lower()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'{"utterance": "a", "topic": "A"}\n\n{"utterance": "b"}\n', "line 3: 'topic' is missing"),
        ("{“utterance”: “a”}".encode(), "line 1: not valid JSON"),
        ('{"utterance": "é"}'.encode("utf-16"), "line 1: not UTF-8"),
        (b"\n", "is empty"),
    ],
)
def test_bad_data_is_named_by_file_line_and_cause(tmp_path, tiny_bert, capsys, content, cause):
    (tmp_path / "my data.jsonl").write_bytes(content)
    assert train("topics", tmp_path / "my data.jsonl", tmp_path / "out", tiny_bert) == 2
    message = capsys.readouterr().err
    assert "my data.jsonl" in message and cause in message
