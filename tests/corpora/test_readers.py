import pytest

QUESTION = {
    "History": ["Ada Lovelace", "Early life"],
    "QuAC_dialog_id": "C_1",
    "Question": "Who taught her?",
    "Question_no": 1,
    "Rewrite": "Who taught Ada Lovelace?",
}
TEA, LATE = "Tea ? __eou__ Gladly . __eou__\n", "You're late . __eou__ Sorry ! __eou__\n"
REPLIES = ["gladly .", "no .", "green ?", "later .", "with milk ."]
CHAT = {
    "t_1": {
        "content": [
            {"message": "Jazz or chess?", "agent": "agent_1", "knowledge_source": ["FS1", "AS1", "FS2"]},
            {"message": "Kites.", "agent": "agent_2", "knowledge_source": ["FS1"], "turn_rating": "Good"},
            {"message": "Bye.", "agent": "agent_1", "knowledge_source": ["Personal Knowledge"]},
        ]
    }
}
READING = {
    "t_1": {
        "agent_1": {"FS1": {"entity": "Jazz"}, "FS2": {"entity": "Chess, rapid"}},
        "agent_2": {"FS1": {"entity": "Kite"}},
    }
}
BOTH = {"conversations/train.json": CHAT, "reading_sets/pre-build/train.json": READING}


def references(replies):
    return {
        "topic": "ordinary_life",
        "dialogue": [{"text": "Tea ?", "responses": replies}, {"text": "Yes ."}],
    }


def test_rewrite_is_split_in_file_order(convert):
    lines = "".join(f"你养猫吗\t\t养了{number}只\t\t可爱吗\t\t猫可爱吗\r\n" for number in range(20))
    splits = convert("rewrite", {"corpus.txt.gz": "\ufeff" + lines})
    assert {name: len(rows) for name, rows in splits.items()} == {"train": 17, "dev": 1, "test": 2}
    assert splits["train"][0]["history"] == ["你养猫吗", "养了0只"]
    assert splits["dev"] == [
        {"history": ["你养猫吗", "养了17只"], "utterance": "可爱吗", "rewrite": "猫可爱吗"}
    ]


def test_canard_is_read_from_its_archive(convert):
    members = {"Release/dev.json": [QUESTION], "__MACOSX/Release/._dev.json": b"\xff", "readme.txt": "hi"}
    row = {
        "history": ["Ada Lovelace", "Early life"],
        "utterance": "Who taught her?",
        "rewrite": "Who taught Ada Lovelace?",
        "id": "C_1_q#0",
    }
    assert convert("canard", {"release.zip": members}) == {"dev": [row]}


def test_dailydialog_joins_its_labels_topics_and_references(convert):
    archive = {
        "all/dialogues_text.txt": LATE + TEA + TEA,
        "all/dialogues_topic.txt": "8\n1\n5\n",
        "all/train.zip": {
            "train/dialogues_train.txt": TEA + LATE,
            "train/dialogues_act_train.txt": "2 4 \n1 \n",
            "train/dialogues_emotion_train.txt": "0 4 \n1 5 \n",
        },
        "all/test.zip": {"test/dialogues_test.txt": TEA},
    }
    splits = convert("dailydialog", {"daily.zip": archive, "multireftest.json": references(REPLIES)})
    tea, late = splits["train"]
    assert tea == {
        "id": "train-0",
        "turns": ["Tea ?", "Gladly ."],
        "topic": "Ordinary Life",
        "acts": ["question", "commissive"],
        "emotions": ["no emotion", "happiness"],
    }
    assert (late["topic"], late["acts"]) == ("Work", None)
    assert splits["test"] == [
        {"id": "test-0", "turns": ["Tea ?", "Yes ."], "topic": "Ordinary Life", "references": [REPLIES, []]}
    ]


def test_topical_chat_gains_entities_and_then_topics(convert):
    def train(files):
        return convert("topical-chat", files)["train"][0]

    row = train({"conversations/train.json": CHAT})
    assert row["turns"] == ["Jazz or chess?", "Kites.", "Bye."]
    assert "entities" not in row
    row = train(BOTH)
    assert row["entities"] == [["Jazz", "Chess, rapid"], ["Kite"], []]
    assert "topics" not in row
    row = train({"entity_topic_assignment.csv": ',entity,topic\n0,Jazz,6\n1,"Chess, rapid",5\n'})
    assert row["topics"] == [["General Entertainment", "Music"], [], []]


@pytest.mark.parametrize(
    ("name", "files", "message"),
    [
        ("rewrite", {"corpus.txt": "a\t\tb\t\tc\t\td\na\tb"}, "corpus.txt, line 2: expected 4 fields"),
        ("rewrite", {"corpus.txt": "你好".encode("gbk")}, "corpus.txt, line 1: not UTF-8"),
        ("rewrite", {"corpus.txt": "\n"}, "corpus.txt is empty"),
        ("rewrite", {"corpus.txt.gz": b"\x1f\x8b\x08"}, "corpus.txt.gz: cannot be unpacked"),
        ("rewrite", {"notes.txt": "hi"}, "expected a name like *corpus.txt"),
        ("canard", {"release.zip": b"<html>"}, "release.zip: cannot be unpacked"),
        ("canard", {"release.zip": {"dev.json": "[{"}}, "release.zip/dev.json: not valid JSON"),
        ("canard", {"dev.json": QUESTION}, "dev.json: expected a JSON list"),
        ("canard", {"train.json": [QUESTION], "dev.json": [{}]}, "dev.json, question 1: 'Question' is"),
        ("canard", {"a/dev.json": [QUESTION], "b/dev.json": [QUESTION] * 2}, "give only one"),
        ("dailydialog", {"dialogues_train.txt": "hello"}, "line 1: expected turns"),
        ("dailydialog", {"dialogues_text.txt": TEA}, "no split's dialogues are in"),
        ("dailydialog", {"dialogues_test.txt": TEA, "dialogues_act_test.txt": "1 9"}, "unknown label '9'"),
        ("dailydialog", {"dialogues_test.txt": TEA, "dialogues_act_test.txt": "1\n1"}, "2 lines of labels"),
        ("dailydialog", {"multireftest.json": references(["no ."])}, "line 1: turn 1 has 1 'responses'"),
        ("topical-chat", {"train.json": {"t_1": 3}}, "conversation t_1: it must be a JSON object"),
        ("topical-chat", {"train.json": READING}, "train.json: reading sets without their conversations"),
        (
            "topical-chat",
            {"train.json": {"t_2": CHAT["t_1"]}, "r/train.json": READING},
            "t_2: no reading set",
        ),
        ("topical-chat", {**BOTH, "entity_topic_assignment.csv": "entity,topic\nJazz,9"}, ".csv: expected"),
    ],
)
def test_a_fault_is_reported_with_its_file(refusal, name, files, message):
    assert message in refusal(name, files)
