import pytest
import torch

from convline.errors import InputError
from convline.runtime.devices import pick_device


@pytest.mark.parametrize(
    ("gpus", "mps", "expected"), [(1, True, "cuda"), (0, True, "mps"), (0, False, "cpu")]
)
def test_the_best_device_is_chosen(monkeypatch, gpus, mps, expected):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: gpus)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)
    assert pick_device().type == expected


@pytest.mark.parametrize(("name", "cause"), [("gpu", "unknown device"), ("cuda:99", "not available")])
def test_a_bad_device_is_named(name, cause):
    with pytest.raises(InputError, match=cause):
        pick_device(name)
