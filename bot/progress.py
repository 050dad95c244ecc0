"""Progress bars, on standard error."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from rich.console import Console
from rich.progress import Progress, TimeElapsedColumn

T = TypeVar("T")

console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)


def progress_bar(shown: bool = True) -> Progress:
    return Progress(
        *Progress.get_default_columns(),
        TimeElapsedColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not (shown and console.is_terminal),
    )


def tracked(items: Iterable[T], description: str) -> Iterator[T]:
    with progress_bar() as bar:
        yield from bar.track(items, description=description)


@contextmanager
def waiting(description: str) -> Iterator[None]:
    """For work of unknown length. Without a terminal, it is one line."""
    if not console.is_terminal:
        console.print(f"{description}...")
    with progress_bar() as bar:
        bar.add_task(description, total=None)
        yield
