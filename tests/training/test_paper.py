"""Training the paper profile, on a small random BART."""

import os
import random
import subprocess
import sys

import pytest
import torch

from convline import Engine
from convline.cli import main
from convline.generation.difference import LossWeights
from convline.runtime.checkpoint import Checkpoint
from convline.training.data import Files
from convline.training.paper import PaperRecipe
from convline.training.trainer import Schedule

CPU = torch.device("cpu")
DIALOGUES = [
    {"turns": ["hi", "Hello!", "any music?", f"Well {ending}"]}
    for ending in ("try some jazz.", "the bees hum.", "I like Miles Davis.", "the radio is on.")
]


@pytest.fixture
def recipe(jsonl, tiny_bart):
    def build(*weights):
        path, schedule = jsonl(DIALOGUES), Schedule(1, 1e-3, 256, 2)
        torch.manual_seed(0)
        made = PaperRecipe(Files([path], [path]), tiny_bart, schedule, "concat-abs", LossWeights(*weights))
        for name in ("gate", "order"):
            torch.nn.init.normal_(getattr(made.model.difference, name))
        return made

    return build


def test_the_generation_loss_is_barts_own_and_never_sees_the_reply(recipe):
    made = recipe()
    pairs = [pair._replace(planned=False) for pair in made.train if len(pair.context) == 3]
    examples = [made.example(pair, random.Random(0), auxiliary=True) for pair in pairs[:2]]
    first, second = (made.model.token_losses([example]) for example in examples)
    assert torch.equal(first[1], second[1]) and first[0][0].item() == pytest.approx(second[0][0].item())
    memory, target = made.model.memory(first[1], [examples[0].source]), torch.tensor([examples[0].target])
    logits = made.model.backbone(encoder_outputs=(memory,), decoder_input_ids=target[:, :-1]).logits[0]
    expected = torch.nn.functional.cross_entropy(logits[1:], target[0, 2:], reduction="none")
    assert torch.allclose(first[0], expected, atol=1e-4)


def test_each_auxiliary_loss_has_its_weight_and_ends_with_the_first_stage(recipe):
    def loss(progress, *weights):
        made = recipe(*weights)
        return made.model(*made.inputs([(pair, 1) for pair in made.train], progress, CPU)).item()

    plain, order, similarity = loss(0, 0, 0), loss(0, 1, 0), loss(0, 0, 1)
    assert min(order, similarity) > plain == loss(0.5, 1, 1)
    assert loss(0, 2, 1) - plain == pytest.approx(2 * (order - plain) + similarity - plain, abs=1e-3)


def test_three_contexts_in_five_are_shuffled_and_some_plans_are_dropped(recipe):
    made = recipe()
    examples = [made.example(made.train[2], random.Random(seed), auxiliary=True) for seed in range(200)]
    assert sum(bool(example.auxiliary.shuffled) for example in examples) == pytest.approx(120, abs=20)
    assert sum(example.target[1] == made.format.end_of_plan for example in examples) == pytest.approx(
        20, abs=12
    )


def command(path, out, base, *flags):
    fixed = ["--profile", "paper", "--rank", "2", "--evaluations", "1", "--backbone", base.name]
    return ["train", "generator", str(path), "--dev", str(path), "--out", str(out), *fixed, *flags]


def test_a_trained_checkpoint_replies_with_a_plan_and_without(jsonl, tiny_bart, tmp_path):
    assert main(command(jsonl(DIALOGUES), tmp_path / "out", tiny_bart, "--difference", "none")) == 0
    engine = Engine(generator=tmp_path / "out", guards=False, precision="float32", deadline=600)
    assert "cake" in engine.reply("hello", convlines=["cake"]).reply.lower()
    unplanned = engine.reply("hello", convlines=[], notes=["We shut at six."])
    assert (unplanned.fallback, unplanned.convlines, unplanned.notes) == (None, (), ())


def test_two_processes_train_what_one_does(jsonl, tiny_bart, tmp_path):
    path = jsonl(DIALOGUES)
    flags = ["--batch-tokens", "100", "--epochs", "4", "--device", "cpu", "--without-plans", str(path)]
    script = tmp_path / "train.py"
    script.write_text("from convline.cli import main\nraise SystemExit(main())")
    launch = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--local-addr", "127.0.0.1"]
    two = [*launch, "--nproc-per-node", "2", script, *command(path, tmp_path / "two", tiny_bart, *flags)]
    one = [
        sys.executable,
        script,
        *command(path, tmp_path / "one", tiny_bart, *flags, "--batches-per-step", "2"),
    ]
    for job in (two, one):
        subprocess.run(job, check=True, env={**os.environ, "OMP_NUM_THREADS": "1"})
    first, second = (Checkpoint.read(tmp_path / name, "generator") for name in ("one", "two"))
    assert first.manifest.steps == second.manifest.steps > 4
    for name, value in first.tensors.items():
        assert torch.allclose(value.float(), second.tensors[name].float(), atol=2e-4), name
    assert all(value.any() for name, value in first.tensors.items() if "fc1.lora_B" in name)
