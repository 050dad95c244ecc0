import asyncio
import uuid

import pytest


class Chat:
    """One user's conversation with a real agent."""

    def __init__(self, agent):
        self.agent, self.sender = agent, uuid.uuid4().hex

    def say(self, text):
        replies = asyncio.run(self.agent.handle_text(text, sender_id=self.sender))
        return [reply.get("text") for reply in replies]

    @property
    def tracker(self):
        return asyncio.run(self.agent.tracker_store.retrieve_full_tracker(self.sender))

    @property
    def heard(self):
        return self.tracker.latest_message.parse_data

    @property
    def generated(self):
        """What Convline recorded with its latest reply."""
        events = [event for event in self.tracker.events if event.type_name == "bot"]
        return [event.metadata["convline"] for event in events if "convline" in event.metadata][-1]


@pytest.fixture(scope="session")
def chat_with():
    return Chat


@pytest.fixture(scope="session")
def train_bot(tmp_path_factory):
    def train(config, domain, data):
        import rasa
        import yaml

        folder = tmp_path_factory.mktemp("bot")
        for name, values in (("config", config), ("domain", domain)):
            (folder / f"{name}.yml").write_text(yaml.safe_dump(values, allow_unicode=True))
        with pytest.MonkeyPatch.context() as patch:
            patch.chdir(folder)  # for Rasa's cache
            return folder / rasa.train("domain.yml", "config.yml", [str(path) for path in data]).model

    return train


@pytest.fixture(scope="session")
def agent(bookshop, endpoints):
    from rasa.core.agent import Agent
    from rasa.utils.endpoints import read_endpoint_config

    return Agent.load(bookshop, generator=read_endpoint_config(str(endpoints), "nlg"))
