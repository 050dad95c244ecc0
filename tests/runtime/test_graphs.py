"""Each fast form of a backbone against the float32 module that it came from."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
import torch

from convline.analysis.sentences import mean_vectors
from convline.errors import ModelError
from convline.runtime.backbone import CAUSAL, Backbone
from convline.runtime.checkpoint import SHIPPED, Checkpoint
from convline.runtime.graphs.store import Graphs
from convline.runtime.key_values import KeyValues
from convline.runtime.target import Target
from convline.runtime.threads import graph_threads

CPU = Target(torch.device("cpu"))
needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="CUDA graphs need a GPU")


@torch.inference_mode()
def decoded(decoder, rows):
    """The logits after each row's last three tokens, which are fed in one batch, a step at a time."""
    cache = KeyValues(decoder)
    with cache.slot(rows[0], 0) as first, cache.slot([1], 0), cache.slot(rows[1], 0) as last:
        slots = {first: rows[0], last: rows[1]}
        for back in (2, 1, 0):
            cache.extend({slot: cache.rewind(slot, row[: len(row) - back]) for slot, row in slots.items()})
        return [decoder.logits(cache.states[slot, len(row) - 3 : len(row)]) for slot, row in slots.items()]


@pytest.mark.parametrize(
    ("device", "exact", "error"),
    [("cpu", True, 1e-4), ("cpu", False, 0.06), pytest.param("cuda", False, 0.06, marks=needs_cuda)],
)
def test_a_qwen_decoder_follows_the_plain_model(tiny_qwen, empty_cache, device, exact, error):
    backbone, rows = Backbone(tiny_qwen, CAUSAL), [list(range(5, 20)), list(range(400, 100, -1))]
    found = decoded(Target(torch.device(device), exact).decoder(backbone), rows)
    for row, logits in zip(rows, found, strict=True):
        expected = backbone.module()(torch.tensor([row])).logits[0, -3:]
        assert (logits - expected).norm() < error * expected.norm()


def test_the_shipped_generator_keeps_its_distribution_in_int8():
    backbone = Checkpoint.read(SHIPPED / "generator-en", "generator").backbone(CAUSAL)
    tokenizer = backbone.base.tokenizer()
    texts = ["<|im_start|>user\nWhat is the capital of France?", "<|im_start|>user\nI had a long day at work"]
    rows = [tokenizer.encode(text) for text in texts]
    plain = backbone.module()
    for row, logits in zip(rows, decoded(CPU.decoder(backbone), rows), strict=True):
        expected = plain(torch.tensor([row])).logits[0, -3:].log_softmax(-1)
        assert (expected.exp() * (expected - logits.log_softmax(-1))).sum(-1).mean() < 0.05


def test_an_encoders_result_is_close_to_float32_whatever_shares_its_batch():
    backbone = Checkpoint.read(SHIPPED / "topics-en", "topics").backbone()
    rows = backbone.base.tokenizer()(["jazz", "who won the cup final last night, and by how much?"])[
        "input_ids"
    ]
    encoder = CPU.encoder(backbone)
    together = mean_vectors(encoder, rows)
    assert torch.cosine_similarity(together, mean_vectors(backbone.module(), rows)).min() > 0.995
    assert torch.cosine_similarity(together[:1], mean_vectors(encoder, rows[:1])) > 0.9995


def test_racing_loaders_export_once_and_a_killed_export_is_redone(tiny_bert, empty_cache, monkeypatch):
    run, exports = subprocess.run, []

    def killed(command, **options):
        run([sys.executable, "-c", "import os, sys; os.mkdir(sys.argv[1])", command[-1]], check=True)
        raise KeyboardInterrupt

    monkeypatch.setattr(subprocess, "run", killed)
    with pytest.raises(KeyboardInterrupt):
        Graphs(Backbone(tiny_bert))
    monkeypatch.setattr(subprocess, "run", lambda *job, **options: exports.append(1) or run(*job, **options))
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(Graphs, [Backbone(tiny_bert)] * 2)
    assert len(exports) == 1
    assert [path for path in empty_cache.iterdir() if path.is_dir()] == [first.folder] == [second.folder]
    assert second.open("model.onnx").get_outputs()


def test_an_export_deletes_only_graphs_that_have_long_been_unused(tiny_bert, empty_cache):
    opened, unrelated = Graphs(Backbone(tiny_bert)).folder, empty_cache / f"other-{'0' * 16}"
    for folder in (opened, unrelated, opened.with_name(opened.name[:-16] + "0" * 16)):
        folder.mkdir(exist_ok=True)
        os.utime(folder, (0, 0))
    Graphs(Backbone(tiny_bert))
    new = Graphs(Backbone(replace(tiny_bert, layers=1))).folder
    assert {path for path in empty_cache.iterdir() if path.is_dir()} == {opened, unrelated, new}


def test_torch_is_serial_only_in_the_thread_that_runs_graphs():
    threads = torch.get_num_threads()
    with CPU.running(), ThreadPoolExecutor(1) as pool:
        assert torch.get_num_threads() == 1
        assert pool.submit(torch.get_num_threads).result() == graph_threads() == threads
    assert torch.get_num_threads() == threads


def test_a_failed_export_names_its_cause(tiny_bert, empty_cache):
    adapters = Checkpoint.read(SHIPPED / "topics-en", "topics").backbone()
    with pytest.raises(ModelError, match="does not fit"):
        Graphs(replace(adapters, base=tiny_bert))
    assert not [path for path in empty_cache.iterdir() if path.is_dir()]
