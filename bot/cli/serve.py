"""`convline serve`."""

import argparse
import asyncio
import logging
import os
from typing import Any

from convline.cli.arguments import add_engine_flags, build_engine
from convline.errors import InputError

_LOOPBACK = ("127.0.0.1", "localhost", "::1")


def register(commands: Any) -> None:
    parser = commands.add_parser("serve", help="serve the models over HTTP")
    parser.add_argument("--host", default="127.0.0.1", help="any other needs a token, in CONVLINE_TOKEN")
    parser.add_argument("--port", type=int, default=5060, help="default: 5060")
    add_engine_flags(parser, "serve")
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    token = os.environ.get("CONVLINE_TOKEN", "").strip() or None
    if options.host not in _LOOPBACK and not token:
        raise InputError(f"set CONVLINE_TOKEN to a secret before listening on {options.host}")
    if not 0 < options.port < 2**16:
        raise InputError("--port must be from 1 to 65535")
    from convline.server.lifecycle import serve

    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    asyncio.run(serve(build_engine(options), options.host, options.port, token))
    return 0
