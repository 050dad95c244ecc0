"""Starting the model server, and stopping it without dropping a request."""

import asyncio
import signal

from convline.engine import Engine
from convline.progress import console
from convline.server.app import ModelServer


async def serve(engine: Engine, host: str, port: int, token: str | None) -> None:
    """Listens at once, so that /health answers while the models load. Returns after SIGTERM or SIGINT."""
    service, stop = ModelServer(engine, token), asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    server = await service.app().create_server(host, port, return_asyncio_server=True)
    assert server
    await server.startup()
    await server.start_serving()
    await asyncio.to_thread(engine.load)
    service.ready = True
    console.print(f"Convline is ready on http://{host}:{port}")
    await stop.wait()
    service.ready = False
    server.close()
    while service.waiting:
        await asyncio.sleep(0.05)
    await asyncio.sleep(0.1)  # for the last responses to be written
