"""The difference-aware paper's equations, against values worked out with `math` alone."""

from math import exp, log, sqrt, tanh

import pytest
import torch

from convline.errors import InputError
from convline.generation.difference import OPERATIONS, DifferenceModule, order_loss, similarity_loss


def rows(*values):
    return torch.tensor([[*row, 0, 0] for row in values], dtype=torch.float32)


@pytest.fixture
def module():
    torch.manual_seed(0)
    return DifferenceModule(hidden=6, width=4).requires_grad_(False)


def test_equation_1_predicts_from_earlier_turns_only(module):
    contexts = torch.randn(4, 4)
    changed = torch.cat([contexts[:2], torch.randn(2, 4)])
    assert torch.allclose(module.predict_next(contexts)[:2], module.predict_next(changed)[:2], atol=1e-6)
    assert not torch.allclose(module.predict_next(contexts)[2], module.predict_next(changed)[2])


def test_equations_2_and_3(module):
    # The first output is tanh(0.1 m₀ + 0.2 n₀ + 0.3 |m₁ − n₁|), and W₁ is the identity.
    module.compare.weight.zero_()
    module.compare.bias.zero_()
    module.compare.weight[0, [0, 4, 9]] = torch.tensor([0.1, 0.2, 0.3])
    module.attention.copy_(torch.eye(4))
    contexts, predicted = rows([9, 9], [1, 0], [0, 3]), rows([5, 5], [5, 5], [2, 1])

    latest, before = exp(2 * 0 + 1 * 3), exp(2 * 1 + 1 * 0)
    expected = (latest * tanh(0.2 + 0 + 0.3 * 2) + before * tanh(0.2 + 0.2 + 0.3 * 1)) / (latest + before)
    differences = module.differences(predicted, contexts)
    assert differences[2].tolist() == pytest.approx([expected, 0, 0, 0])
    assert differences[0].tolist() == [0, 0, 0, 0]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("concat", [2, 5]),
        ("abs", [3]),
        ("product", [10]),
        ("concat-product", [2, 5, 10]),
        ("abs-product", [3, 10]),
        ("concat-abs", [2, 5, 3]),
        ("concat-abs-product", [2, 5, 3, 10]),
    ],
)
def test_table_4(name, expected):
    assert torch.cat(OPERATIONS[name](torch.tensor([2]), torch.tensor([5]))).tolist() == expected


def test_equation_6(module):
    module.order[0, 1] = 2  # so Rᵢᵀ W Rⱼ = 2 Rᵢ₀ Rⱼ₁
    assert module.order_scores(rows([1, 2], [3, 4])).tolist() == [(4 + 8) / 2, (12 + 24) / 2]


def test_equations_7_to_10():
    scores, gains = [0.5, -1.0, 2.0], [1 / 3, 3 / 3, 2 / 3]  # the true places are 2, 0 and 1
    expected = -sum(
        exp(gain) / sum(map(exp, gains)) * log(exp(score) / sum(map(exp, scores)))
        for score, gain in zip(scores, gains, strict=True)
    )
    assert order_loss(torch.tensor(scores), torch.tensor([2, 0, 1])).item() == pytest.approx(expected)


def test_equation_12_is_euclidean_and_its_target_is_detached():
    predicted, actual = rows([3, 4], [1, 1]).requires_grad_(), rows([0, 0], [2, 2]).requires_grad_()
    loss = similarity_loss(predicted, actual)
    loss.backward()
    assert loss.item() == pytest.approx((5 + sqrt(2)) / 2)
    assert actual.grad is None


def test_an_untrained_module_changes_nothing(module):
    assert not module(torch.randn(3, 6)).any()


def test_an_unknown_operation_is_named():
    with pytest.raises(InputError, match="'signed'"):
        DifferenceModule(4, "signed")
