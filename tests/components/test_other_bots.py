"""The components in bots that were not written for them."""

from pathlib import Path

import pytest
import rasa.cli
import yaml
from rasa.core.agent import Agent
from rasa.shared.core.domain import Domain
from rasa.shared.exceptions import InvalidConfigException
from rasa.utils.endpoints import EndpointConfig

from convline.components import ConvlineNLG
from convline.words import HAN

SCAFFOLD = Path(rasa.cli.__file__).parent / "initial_project"  # what `rasa init` copies
CHAT = {"utter_convline_chat": [{"text": "No chat."}]}


def ours(name, **options):
    return {"name": f"convline.components.Convline{name}", **options}


def nlg(**settings):
    return EndpointConfig(type="convline.components.ConvlineNLG", deadline=600, **settings)


def config(language, pipeline, policies):
    return {
        "recipe": "default.v1",
        "assistant_id": "test",
        "language": language,
        "pipeline": pipeline,
        "policies": policies,
    }


@pytest.fixture(scope="module")
def scaffold_domain():
    domain = yaml.safe_load((SCAFFOLD / "domain.yml").read_text())
    slots = {
        name: {"type": "any", "mappings": [{"type": "from_entity", "entity": name}]}
        for name in ("city", "PER")
    }
    return {**domain, "responses": {**domain["responses"], **CHAT}, "entities": [*slots], "slots": slots}


def test_beside_diet_ted_and_the_fallback_classifier(train_bot, chat_with, scaffold_domain):
    pipeline = [
        ours("Rewriter"),
        ours("Entities", export={"LOC": "city"}),
        ours("Topics"),
        {"name": "WhitespaceTokenizer"},
        {"name": "CountVectorsFeaturizer"},
        {"name": "DIETClassifier", "epochs": 150, "random_seed": 0, "number_of_transformer_layers": 0},
        {"name": "FallbackClassifier", "threshold": 0.9},
    ]
    ted = {"name": "TEDPolicy", "epochs": 20, "random_seed": 0}
    policies = [{"name": "MemoizationPolicy"}, {"name": "RulePolicy"}, ted, ours("Policy")]
    model = train_bot(config("en", pipeline, policies), scaffold_domain, [SCAFFOLD / "data"])
    chat = chat_with(Agent.load(model, generator=nlg()))
    assert chat.say("hello") == ["Hey! How are you?"]
    chat.say("Tom Brady visited Paris")
    assert chat.heard["intent"]["name"] == "nlu_fallback" and chat.generated["fallback"] is None
    assert (chat.tracker.get_slot("city"), chat.tracker.get_slot("PER")) == ("Paris", None)
    assert chat.say("/mood_great") == ["Great, carry on!"]  # the story goes on past the small talk


def test_a_chinese_pipeline(train_bot, chat_with, tmp_path):
    examples = {
        "ask_age": ["周杰伦多大了", "刘德华多大了", "成龙几岁了"],
        "like": ["你喜欢周杰伦吗", "你喜欢成龙吗"],
    }
    data = {
        "nlu": [
            {"intent": name, "examples": "".join(f"- {x}\n" for x in texts)}
            for name, texts in examples.items()
        ],
        "rules": [{"rule": "like", "steps": [{"intent": "like"}, {"action": "utter_like"}]}],
    }
    for name, values in data.items():
        (tmp_path / f"{name}.yml").write_text(
            yaml.safe_dump({"version": "3.1", name: values}, allow_unicode=True)
        )
    pipeline = [ours(name, languages=["zh"]) for name in ("Rewriter", "Entities", "Topics")]
    pipeline += [
        {"name": n} for n in ("JiebaTokenizer", "CountVectorsFeaturizer", "LogisticRegressionClassifier")
    ]
    domain = {
        "version": "3.1",
        "intents": [*examples],
        "responses": {"utter_like": [{"text": "喜欢"}], **CHAT},
    }
    model = train_bot(config("zh", pipeline, [{"name": "RulePolicy"}, ours("Policy")]), domain, [tmp_path])
    chat = chat_with(Agent.load(model, generator=nlg(languages=["zh"])))
    assert chat.say("你喜欢周杰伦吗") == ["喜欢"]
    [reply] = chat.say("他多大了")
    assert (chat.heard["text"], chat.heard["intent"]["name"]) == ("周杰伦多大了", "ask_age")
    entity = {"text": "周杰伦", "start": 0, "end": 3, "label": "PER", "restored": True}
    assert chat.heard["convline"]["entities"] == [entity]
    assert HAN.match(reply)


@pytest.mark.parametrize(
    ("pipeline", "policy", "cause"),
    [
        (
            [ours("Rewriter", treshold=0.5)],
            ours("Policy"),
            "unknown setting 'treshold'; did you mean 'threshold'",
        ),
        ([ours("Entities", export=["PER"])], ours("Policy"), "'export' must map labels"),
        ([], ours("Policy", intent=["greet"]), "unknown setting 'intent'"),
        ([], ours("Policy", intents=["gret"]), "unknown intent 'gret'"),
    ],
)
def test_a_mistake_in_the_config_stops_training(train_bot, scaffold_domain, pipeline, policy, cause):
    pipeline = [*pipeline, {"name": "KeywordIntentClassifier"}]
    with pytest.raises(InvalidConfigException, match=cause):
        train_bot(config("en", pipeline, [policy]), scaffold_domain, [SCAFFOLD / "data"])


def test_a_rewriter_below_the_tokenizer_is_refused(train_bot, scaffold_domain):
    pipeline = [{"name": "WhitespaceTokenizer"}, ours("Rewriter"), {"name": "KeywordIntentClassifier"}]
    with pytest.raises(InvalidConfigException, match="move it above WhitespaceTokenizer"):
        train_bot(config("en", pipeline, [ours("Policy")]), scaffold_domain, [SCAFFOLD / "data"])


def test_a_mistake_in_the_endpoints_is_named():
    with pytest.raises(InvalidConfigException, match="unknown setting 'note'; did you mean 'notes'"):
        ConvlineNLG(nlg(note="notes"), Domain.empty())
