import json
import os
import subprocess
from pathlib import Path

import pytest
import yaml
from hypothesis import HealthCheck, settings

os.environ["RASA_TELEMETRY_ENABLED"] = "false"
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def root():
    return Path(__file__).parent.parent


@pytest.fixture(scope="session")
def engine():
    """The shipped weights, with a deadline that a slow machine cannot trip."""
    from convline import Engine

    return Engine(deadline=600)


@pytest.fixture(scope="session")
def tiny_bert(tmp_path_factory):
    """A small random encoder with a real vocabulary, for tests of the code around a model."""
    import transformers

    config = transformers.BertConfig(
        hidden_size=32, num_hidden_layers=1, num_attention_heads=2, intermediate_size=64
    )
    config.id2label = {0: "O", 1: "B-PER", 2: "I-PER"}
    return _save(transformers.BertForTokenClassification, config, "topics-en", tmp_path_factory)


@pytest.fixture(scope="session")
def tiny_llama(tmp_path_factory):
    import transformers

    config = transformers.LlamaConfig(
        vocab_size=49152,
        hidden_size=32,
        head_dim=16,
        num_hidden_layers=2,
        num_attention_heads=4,
        num_key_value_heads=2,
        intermediate_size=64,
        initializer_range=0.3,
    )
    return _save(transformers.LlamaForCausalLM, config, "generator-en", tmp_path_factory)


@pytest.fixture(scope="session")
def tiny_qwen(tmp_path_factory):
    """It has what Llama lacks: biases, normalised queries and keys, and its own head size."""
    import transformers

    config = transformers.Qwen3Config(
        vocab_size=512,
        hidden_size=48,
        head_dim=32,
        num_hidden_layers=2,
        num_attention_heads=4,
        num_key_value_heads=2,
        intermediate_size=64,
        attention_bias=True,
        initializer_range=0.1,
    )
    return _save(transformers.Qwen3ForCausalLM, config, "generator-en", tmp_path_factory)


@pytest.fixture(scope="session")
def tiny_bart(tmp_path_factory):
    import transformers

    sizes = {"layers": 2, "attention_heads": 2, "ffn_dim": 64}
    sides = {f"{side}_{name}": size for side in ("encoder", "decoder") for name, size in sizes.items()}
    config = transformers.BartConfig(d_model=32, init_std=0.2, **sides)
    return _save(transformers.BartForConditionalGeneration, config, "rewriter-en", tmp_path_factory)


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", str(tmp_path))
    return tmp_path / "convline"


@pytest.fixture
def jsonl(tmp_path):
    def write(rows, name="rows.jsonl"):
        path = tmp_path / name
        path.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), encoding="utf-8")
        return path

    return write


def _save(kind, config, tokenizer_of, tmp_path_factory):
    import torch

    from convline.runtime.checkpoint import SHIPPED, read_manifest
    from convline.runtime.pretrained import Pretrained

    folder = tmp_path_factory.mktemp("backbone")
    torch.manual_seed(0)
    kind(config).save_pretrained(folder)
    read_manifest(SHIPPED / tokenizer_of).base.tokenizer().save_pretrained(folder)
    return Pretrained(str(folder))


@pytest.fixture(scope="session")
def bookshop(root):
    """The example bot, as `make setup` trains it."""
    subprocess.run(["make", "--silent", "models/bookshop.tar.gz"], cwd=root, check=True)
    return root / "models" / "bookshop.tar.gz"


@pytest.fixture(scope="session")
def endpoints(root, tmp_path_factory):
    """The example bot's endpoints, with room for a slow machine and a tracker store of their own."""
    folder = tmp_path_factory.mktemp("endpoints")
    values = yaml.safe_load((root / "endpoints.yml").read_text())
    values["nlg"] |= {"deadline": 600, "notes": str(root / values["nlg"]["notes"])}
    values["tracker_store"]["db"] = str(folder / "conversations.db")
    values["convline"] = {name: value for name, value in values["nlg"].items() if name != "type"}
    (folder / "endpoints.yml").write_text(yaml.safe_dump(values))
    return folder / "endpoints.yml"
