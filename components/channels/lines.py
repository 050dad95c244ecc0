"""What a channel says by itself."""

GREETING = "Hello"  # what Rasa is given for `/start` or a bare mention, so that any bot greets in its own way

_LINES = {
    "no_text": {
        "en": "I can only read text. Could you put that in words?",
        "zh": "我只能看懂文字，可以打字告诉我吗？",
    },
    "expired": {
        "en": "That button has expired. Could you type it instead?",
        "zh": "这个按钮已经失效了，可以打字告诉我吗？",
    },
    "flood": {
        "en": "That was more than I could keep up with, so I skipped some messages.",
        "zh": "消息太多了，有几条我没来得及看。",
    },
    "failed": {
        "en": "Sorry, I have no answer to that. Could you try again?",
        "zh": "抱歉，我没能回答上来。可以再试一次吗？",
    },
}


def line(name: str, language: str) -> str:
    """`language` is a tag such as `zh-hans`. English serves for any that has no translation."""
    return _LINES[name].get(language.partition("-")[0], _LINES[name]["en"])
