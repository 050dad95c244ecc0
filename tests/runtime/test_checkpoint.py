import json
from pathlib import Path

import pytest
import torch

from convline.analysis.topics import TopicNetwork
from convline.errors import ModelError
from convline.runtime.backbone import Backbone
from convline.runtime.checkpoint import SHIPPED, Checkpoint, Manifest, write_checkpoint
from convline.runtime.graphs.store import Graphs
from convline.runtime.model_card import model_card
from convline.runtime.pretrained import Pretrained
from convline.training.adapters import add_adapters, trainable


@pytest.fixture
def trained(tiny_bert, tmp_path):
    model = TopicNetwork(add_adapters(tiny_bert.model(), rank=2), topics=3)
    for parameter in trainable(model).values():
        torch.nn.init.normal_(parameter, std=0.2)
    write_checkpoint(tmp_path, Manifest("topics", tiny_bert, {}), trainable(model))
    return model


def test_merged_adapters_give_pefts_result(trained, tiny_bert, tmp_path):
    checkpoint = Checkpoint.read(tmp_path, "topics")
    loaded = TopicNetwork(checkpoint.backbone().module(), topics=3)
    checkpoint.fill(loaded)
    inputs = [[101, 2023, 102]], torch.tensor([1])
    assert loaded(*inputs).item() == pytest.approx(trained(*inputs).item(), abs=5e-3)


def test_missing_and_damaged_weights_are_named(trained, tmp_path):
    [path] = tmp_path.glob("*.safetensors")
    path.write_bytes(path.read_bytes()[:-1])
    with pytest.raises(ModelError, match=f"{path.name} is damaged"):
        Checkpoint.read(tmp_path, "topics")
    path.unlink()
    with pytest.raises(ModelError, match=f"{path.name} is missing"):
        Checkpoint.read(tmp_path, "topics")


def test_a_checkpoint_that_does_not_fit_is_refused(trained, tiny_bert, tmp_path):
    with pytest.raises(ModelError, match="holds a topics model"):
        Checkpoint.read(tmp_path, "rewriter")
    with pytest.raises(ModelError, match="does not fit"):
        Checkpoint.read(tmp_path, "topics").fill(TopicNetwork(tiny_bert.model(), topics=4))
    write_checkpoint(tmp_path, Manifest("topics", tiny_bert, {}), {"head.bias": torch.zeros(3)})
    with pytest.raises(ModelError, match=r"no weights for head\.weight"):
        Checkpoint.read(tmp_path, "topics").fill(TopicNetwork(tiny_bert.model(), topics=3))
    write_checkpoint(tmp_path, Manifest("topics", tiny_bert, {}, format=99), {})
    with pytest.raises(ModelError, match="upgrade Convline"):
        Checkpoint.read(tmp_path, "topics")


def test_a_kill_while_writing_leaves_the_old_checkpoint(trained, tiny_bert, tmp_path, monkeypatch):
    before, replace = Checkpoint.read(tmp_path, "topics").path, Path.replace

    def killed(self, target):
        if target.name == "manifest.json":
            raise KeyboardInterrupt
        return replace(self, target)

    monkeypatch.setattr(Path, "replace", killed)
    with pytest.raises(KeyboardInterrupt):
        write_checkpoint(tmp_path, Manifest("topics", tiny_bert, {}), {"head.bias": torch.zeros(3)})
    assert Checkpoint.read(tmp_path, "topics").path == before


def test_shipped_checkpoints_are_whole_small_and_free_for_commercial_use():
    sizes = []
    for folder in SHIPPED.iterdir():
        fields = json.loads((folder / "manifest.json").read_text())
        checkpoint = Checkpoint.read(folder, fields["kind"])
        assert {tensor.dtype for tensor in checkpoint.tensors.values()} <= {torch.float16, torch.int32}
        assert (folder / "README.md").read_text() == model_card(fields)
        assert fields["base"]["revision"]
        sources = " ".join(item["source"] for item in fields["data"])
        assert "not stated" not in sources
        assert ("-NC" in sources) == (folder.name == "generator-paper")
        sizes.append(checkpoint.path.stat().st_size)
    assert max(sizes) <= 45e6 and sum(sizes) <= 95e6


def test_a_base_model_can_come_from_a_folder_when_the_hub_cannot_be_reached(tiny_bert, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    folder = Path(tiny_bert.name)
    base = Pretrained(f"nobody/{folder.name}")
    with pytest.raises(ModelError, match=f"(?s)'nobody/{folder.name}'.*CONVLINE_BASE_MODELS"):
        Graphs(Backbone(base))
    monkeypatch.setenv("CONVLINE_BASE_MODELS", str(folder.parent))
    assert base.folder() == folder
