"""Neither the correct rewrite nor the true reply can reach a model's input."""

import random

import pytest
import torch

from convline.evaluation.rewriting import RewriteRow
from convline.generation.difference import LossWeights
from convline.generation.prompt import DEFAULT_PERSONA
from convline.training.data import Files
from convline.training.generator import GeneratorRecipe
from convline.training.rewriter import RewriterRecipe
from convline.training.trainer import Schedule

SCHEDULE = Schedule(epochs=1, learning_rate=1e-3, batch_tokens=256, rank=2)
CPU = torch.device("cpu")


def test_the_correct_rewrite_changes_the_labels_and_not_the_input(jsonl, tiny_bert):
    history = ("is Dune better than Emma?", "Many think so.")
    path = jsonl([{"history": history, "utterance": "who wrote it", "rewrite": "who wrote Dune"}] * 2)
    recipe = RewriterRecipe(Files([path]), tiny_bert, SCHEDULE)
    (dune, dune_labels), (emma, emma_labels) = (
        recipe.inputs([recipe.example(RewriteRow("who wrote it", history, f"who wrote {book}"))], 0, CPU)
        for book in ("Dune", "Emma")
    )
    assert all(torch.equal(left, right) for left, right in zip(dune, emma, strict=True))
    assert not torch.equal(dune_labels, emma_labels)


@pytest.fixture
def recipe(jsonl, tiny_llama):
    def dialogue(ending, other):
        alternatives = [{"text": other, "convlines": ["bees"]}]
        reply = {"text": f"Well {ending}", "convlines": ["jazz"], "alternatives": alternatives}
        return {"turns": ["hi", "Hello!", "any music?", reply, "thanks", f"Enjoy {ending}"]}

    path = jsonl([dialogue("try jazz.", "Hear bees."), dialogue("jazz is a fine thing.", "The bees hum.")])
    recipe = GeneratorRecipe(Files([path], [path]), tiny_llama, SCHEDULE, "concat-abs", LossWeights())
    torch.nn.init.normal_(recipe.model.difference.gate)  # open, as it is after training
    recipe.model.requires_grad_(False)
    return recipe


@pytest.mark.parametrize("auxiliary", [False, True])
def test_a_reply_is_predicted_without_sight_of_itself(recipe, auxiliary):
    """The dialogues agree up to the second reply's first word, so the losses must agree up to there."""
    trees = [recipe.tree(dialogue, random.Random(0), auxiliary) for dialogue in recipe.train]
    labels = [[tree.tokens[index] for index, _ in tree.targets] for tree in trees]
    common = next(i for i, (left, right) in enumerate(zip(*labels, strict=False)) if left != right)
    assert recipe.format.decode(labels[0][:common]).endswith("Well")
    first, second = (recipe.model.token_losses([tree])[0] for tree in trees)
    assert torch.allclose(first[:common], second[:common], atol=1e-4)


def test_discol_equations_1_and_2_hold_for_the_prompt_that_serving_builds(recipe):
    """The tree's losses are −log p(plan | turn) and −log p(reply | turn, plan), token by token."""
    dialogue, chat, model = recipe.train[0], recipe.format, recipe.model
    trunk = chat.trunk(DEFAULT_PERSONA, dialogue.texts[:3])
    prompt = [*trunk.tokens, *chat.brief(recipe.briefs[dialogue][1])]

    def losses(tokens, count):
        states = model.backbone.model(torch.tensor([tokens])).last_hidden_state[0]
        chances = model.backbone.lm_head(states + model.shifts(states[trunk.turn_ends])[-1]).softmax(-1)
        return [-chances[i - 1, tokens[i]].log().item() for i in range(len(tokens) - count, len(tokens))]

    natural, other = [*chat.plan(["jazz"]), *chat.reply("Well try jazz.")], chat.reply("Hear bees.")
    expected = losses(prompt + natural, len(natural)) + losses(
        prompt + chat.plan(["bees"]) + other, len(other)
    )
    tree = recipe.tree(dialogue)
    found = model.token_losses([tree])[0][[turn == 2 for _, turn in tree.targets]]
    assert found.tolist() == pytest.approx(expected, abs=1e-3)


def test_equation_11_adds_the_auxiliary_losses_in_the_first_stage_only(recipe):
    batch = [(recipe.train[0], 0)]
    [early], [late] = recipe.inputs(batch, 0.0, CPU), recipe.inputs(batch, 0.9, CPU)
    generation, auxiliary = recipe.model.token_losses(early)
    assert auxiliary > 0
    assert recipe.model(early).item() == pytest.approx(generation.mean().item() + auxiliary.item())
    assert recipe.model(late).item() == pytest.approx(generation.mean().item(), abs=1e-4)


def test_a_rejected_reply_is_pushed_down_and_not_learnt(jsonl, tiny_llama):
    good, bad = {"text": "I'm sorry.", "convlines": ["sorry"]}, {"text": "Great!", "convlines": ["great"]}
    path = jsonl([{"turns": ["my cat died", {**good, "rejected": [bad]}]}])
    recipe = GeneratorRecipe(Files([path], [path]), tiny_llama, SCHEDULE, "none", LossWeights())
    tree, chat = recipe.tree(recipe.train[0]), recipe.format
    losses = recipe.model.token_losses([tree])[0]
    learnt = len(chat.plan(["sorry"]) + chat.reply("I'm sorry."))
    wanted, [lead] = recipe.model.split_losses([tree], losses)
    assert torch.equal(wanted, losses[:learnt])
    assert lead.item() == pytest.approx((losses[learnt:].mean() - losses[:learnt].mean()).item())
    expected = wanted.mean() - 0.2 * torch.sigmoid(2 * lead).log()
    assert recipe.model([tree]).item() == pytest.approx(expected.item(), abs=1e-4)
