"""When to repeat a call that failed."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from typing import TypeVar

from convline.components.channels.platform import RateLimited, ServerError, Unreachable

logger = logging.getLogger(__name__)

T = TypeVar("T")

_LONGEST_PAUSE = 30.0
_SERVER_ERRORS = 7  # about a minute's worth; the request itself may be what causes them


async def retried(call: Callable[[], Awaitable[T]]) -> T:
    """Waits out rate limits and outages, however long they last. A refusal is raised at once."""
    pause, server_errors = 1.0, 0
    while True:
        try:
            return await call()
        except RateLimited as error:
            logger.info("%s; waiting %g s.", error, error.seconds)
            await asyncio.sleep(error.seconds)
        except (Unreachable, ServerError) as error:
            server_errors += isinstance(error, ServerError)
            if server_errors == _SERVER_ERRORS:
                raise
            logger.warning("%s; trying again in %g s.", error, pause)
            await asyncio.sleep(pause)
            pause = min(2 * pause, _LONGEST_PAUSE)
