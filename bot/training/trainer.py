"""The one training loop: seeded, resumable, within a time budget, choosing on the dev set."""

import hashlib
import json
import random
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import torch
from accelerate import Accelerator
from accelerate.utils import DistributedDataParallelKwargs, broadcast_object_list

from convline.errors import InputError
from convline.progress import console, progress_bar
from convline.runtime.checkpoint import Manifest, read_manifest, write_checkpoint
from convline.runtime.devices import has_fast_bfloat16, pick_device
from convline.training.adapters import parameter_groups, trainable
from convline.training.resume import Position, load_position, save_position
from convline.training.speed import halve_frozen_layers, use_plain_attention

_SAVE_SECONDS = 60
_WARM_UP = 0.04


@dataclass(frozen=True)
class Schedule:
    """Training ends after `epochs` or `minutes`, whichever is first; the learning rate follows the nearer."""

    epochs: float
    learning_rate: float
    batch_tokens: int
    rank: int
    minutes: float | None = None
    batches_per_step: int = 1  # in each process
    evaluations: int = 4
    seed: int = 0


class Evaluation(NamedTuple):
    merit: float  # the latest checkpoint with the highest is kept
    manifest: Manifest
    tables: dict[str, torch.Tensor] | None = None  # stored beside the trained weights


class Recipe(Protocol):
    """What is particular to one model. `model(*inputs(...))` is the loss."""

    @property
    def model(self) -> Any:
        """A module whose `backbone`, if it trains one, is a transformers model with adapters."""

    def epoch(self, rng: random.Random) -> Sequence[Any]:
        """One pass over the data, as batches."""

    def inputs(self, batch: Any, progress: float, device: torch.device) -> tuple[Any, ...]: ...

    def evaluate(self) -> Evaluation: ...


def train(
    recipe: Recipe, schedule: Schedule, out: Path, data: list[dict[str, Any]], device: str, options: object
) -> Manifest:
    """Train into the folder `out`, resuming if the same run was interrupted there.

    `options` is whatever else makes it the same run.
    """
    target = pick_device(device)
    if target.index:
        raise InputError("to train on another GPU than the first, name it in CUDA_VISIBLE_DEVICES")
    low_precision = has_fast_bfloat16(target)
    accelerator = Accelerator(
        cpu=target.type == "cpu", kwargs_handlers=[DistributedDataParallelKwargs(find_unused_parameters=True)]
    )
    if low_precision:
        halve_frozen_layers(recipe.model)
    if target.type == "cpu" and hasattr(recipe.model, "backbone"):
        use_plain_attention(recipe.model.backbone)
    model = accelerator.prepare(recipe.model)
    groups = parameter_groups(recipe.model, schedule.learning_rate)
    optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)
    peaks = [group["lr"] for group in optimizer.param_groups]
    identity = [asdict(schedule), data, repr(options), accelerator.num_processes]
    run = hashlib.sha256(json.dumps(identity).encode()).hexdigest()
    state = out / "resume.safetensors"
    position = load_position(state, run, recipe.model, optimizer)

    def precision() -> torch.autocast:
        return torch.autocast(accelerator.device.type, torch.bfloat16, enabled=low_precision)

    def evaluate() -> None:
        recipe.model.eval()
        with torch.no_grad(), precision():
            merit, manifest, tables = recipe.evaluate()
        scores = ", ".join(f"{name} {value:.4g}" for name, value in manifest.scores.items())
        console.print(f"step {position.step}, {position.seconds / 60:.1f} min, loss {loss:.3f}: {scores}")
        if position.best is None or merit >= position.best:
            position.best = merit
            manifest = replace(manifest, data=data, recipe=asdict(schedule), steps=position.step)
            write_checkpoint(out, manifest, {**trainable(recipe.model), **(tables or {})})

    saved, loss, first = time.monotonic(), 0.0, position.step
    with progress_bar() as bar:
        task = bar.add_task("Training", total=1)
        steps = _steps(recipe, schedule, position, accelerator)
        while position.progress < 1:
            started = time.monotonic()
            batches, epochs_done = next(steps)
            torch.manual_seed(schedule.seed * 1_000_003 + position.step)
            rate = min((position.progress + 1e-3) / _WARM_UP, 1, (1 - position.progress) / 0.7)
            for group, peak in zip(optimizer.param_groups, peaks, strict=True):
                group["lr"] = peak * rate
            model.train()
            for batch in batches:
                with precision():
                    batch_loss = model(*recipe.inputs(batch, position.progress, accelerator.device))
                accelerator.backward(batch_loss / len(batches))
            accelerator.clip_grad_norm_(trainable(recipe.model).values(), 1.0)
            optimizer.step()
            optimizer.zero_grad()

            position.step += 1
            loss += (batch_loss.item() - loss) * max(0.03, 2 / (position.step - first + 1))
            position.seconds += time.monotonic() - started
            time_used = position.seconds / 60 / schedule.minutes if schedule.minutes else 0
            stage = int(position.progress * schedule.evaluations)
            [position.progress] = broadcast_object_list(
                [min(1, max(epochs_done / schedule.epochs, time_used))]
            )
            bar.update(task, completed=position.progress, description=f"Training, loss {loss:.3f}")
            if accelerator.is_main_process:
                if int(position.progress * schedule.evaluations) > stage:
                    evaluate()
                if time.monotonic() - saved > _SAVE_SECONDS:
                    save_position(state, run, position, recipe.model, optimizer)
                    saved = time.monotonic()
    accelerator.wait_for_everyone()
    state.unlink(missing_ok=True)
    return read_manifest(out)


def _steps(recipe: Recipe, schedule: Schedule, position: Position, accelerator: Accelerator) -> Any:
    """This process's batches for each step from `position` on, with the number of epochs done after it."""
    size = accelerator.num_processes * schedule.batches_per_step
    while True:
        epoch = recipe.epoch(random.Random(f"{schedule.seed} {position.epoch}"))
        for first in islice(range(0, len(epoch), size), position.batch, None):
            position.batch += 1
            own = range(first + accelerator.process_index, first + size, accelerator.num_processes)
            done = position.epoch + min(1, (first + size) / len(epoch))
            yield [epoch[index % len(epoch)] for index in own], done
        position.epoch, position.batch = position.epoch + 1, 0
