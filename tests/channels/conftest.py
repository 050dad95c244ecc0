import shutil
import subprocess
from contextlib import closing

import pytest
from channels.mocks.slack import MockSlack
from channels.mocks.telegram import MockTelegram
from channels.server import CLASSES, RASA, TESTS, Gate, RasaServer, environment, listening
from channels.waiting import until
from processes import free_port


@pytest.fixture(scope="session")
def stub_model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    for source in (TESTS / "channels" / "bot").glob("*.yml"):
        shutil.copy(source, folder)
    command = [*RASA, "train", "--data", "data.yml", "--fixed-model-name", "stub"]
    subprocess.run(command, cwd=folder, env=environment(), check=True)
    return folder / "models" / "stub.tar.gz"


@pytest.fixture(scope="session")
def platforms():
    """A mock for each mode of each platform."""
    mocks = {name: (MockSlack if name.startswith("slack") else MockTelegram)(name) for name in CLASSES}
    yield mocks
    for mock in mocks.values():
        mock.close()


@pytest.fixture(scope="session")
def server(stub_model, platforms, tmp_path_factory):
    with RasaServer(stub_model, tmp_path_factory.mktemp("server"), platforms.values()) as server:
        yield server.ready()


@pytest.fixture
def served(server, platforms):
    """The mocks, with the bot connected to them. A test fails if the bot broke a platform's limit."""
    yield platforms
    violations = [mock.violations.pop() for mock in platforms.values() for _ in list(mock.violations)]
    assert not violations


@pytest.fixture(params=CLASSES)
def platform(request, served):
    return served[request.param]


@pytest.fixture
def chat(platform):
    return platform.new_chat()


@pytest.fixture
def gate(server):
    gate = Gate(server.folder)
    yield gate
    gate.open()


@pytest.fixture
def mock_telegram():
    """With no bot connected."""
    with closing(MockTelegram("telegram")) as mock:
        yield mock


@pytest.fixture
def mock_slack():
    with closing(MockSlack("slack")) as mock:
        yield mock


@pytest.fixture(scope="session")
def redis_port(tmp_path_factory):
    if not shutil.which("redis-server"):
        pytest.skip("redis-server is not installed")
    port = free_port()
    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with subprocess.Popen(command, cwd=tmp_path_factory.mktemp("redis"), stdout=subprocess.DEVNULL) as redis:
        try:
            until(lambda: listening(port))
            yield port
        finally:
            redis.kill()
