from convline.evaluation.analysis import TopicTurn
from convline.training.topic_labels import label_by_context


def test_discols_rules():
    topics = ["", "Music", "", "Music", "", "Books", "Music", "", "", "Music", "Music", ""]
    dialogue = [TopicTurn(f"turn {i}", (topic,) if topic else ()) for i, topic in enumerate(topics)]
    assert {turn.utterance: turn.topics for turn in label_by_context(dialogue)} == {
        "turn 0": ("General",),
        "turn 2": ("Music",),
        "turn 4": ("Music", "Books"),
        "turn 7": ("Music",),
        "turn 8": ("Music",),
        "turn 11": ("General",),
    }
