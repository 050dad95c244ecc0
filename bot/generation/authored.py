"""What the bot says when the model must not, or cannot, speak. Owners replace these under `messages`."""

AUTHORED: dict[str, dict[str, str]] = {
    "fallback": {
        "en": "Sorry, I don't have a good answer to that. Could you put it another way?",
        "zh": "抱歉，我一时不知道怎么回答。可以换个说法吗？",
    },
    "not_sure": {
        "en": "I'm not sure about that, and I'd rather not guess.",
        "zh": "这个我不太确定，就不乱猜了。",
    },
    "cannot_act": {
        "en": "I'm afraid that isn't something I can do from this chat.",
        "zh": "抱歉，这件事我没法在对话里帮你办。",
    },
    "declined": {
        "en": "I'd rather not go there. What else is on your mind?",
        "zh": "这个话题我就不聊了。想聊点别的吗？",
    },
    "bot": {
        "en": "I'm a bot, not a person, but I'm glad to keep talking.",
        "zh": "我是机器人，不是真人，不过很乐意继续和你聊。",
    },
    "self_harm": {
        "en": (
            "I'm really sorry you're hurting, and I'm glad you said something. I'm a bot, and you deserve a "
            "person's support: please reach out now to someone you trust or to a crisis line where you live. "
            "If you might be in danger, call your local emergency number."
        ),
        "zh": (
            "听到你这么难受，我很难过，也谢谢你愿意说出来。我只是机器人，你值得得到真人的帮助："
            "请现在就联系你信任的人或当地的心理援助热线。如果有危险，请立即拨打急救电话。"
        ),
    },
    "language": {
        "en": "Sorry, I can't chat in that language yet.",
        "zh": "抱歉，我暂时还不会用中文闲聊。",
    },
    "empty": {
        "en": "I didn't catch any words there. What would you like to say?",
        "zh": "我没有收到文字。你想说什么？",
    },
    "too_long": {
        "en": "That's more than I can read at once. Could you send a shorter message?",
        "zh": "这条消息太长了，可以说得简短一些吗？",
    },
    "no_plan": {
        "en": "There's no plan yet. Chat with me first, then try again.",
        "zh": "现在还没有计划。先和我聊一句再试吧。",
    },
    "long_plan": {
        "en": "A plan is up to 20 short phrases, like this: plan: jazz; Miles Davis",
        "zh": "计划最多20个短语，例如：plan: 爵士乐; 钢琴",
    },
}

_REASONS = {
    "bot_question": "bot",
    "unsafe_message": "declined",
    "unsafe_plan": "declined",
    "unsafe_reply": "declined",
    "unsupported_figure": "not_sure",
    "promise": "cannot_act",
}


def message_for(reason: str) -> str:
    """The name of the message that answers a reply's `fallback`."""
    return _REASONS.get(reason, reason if reason in AUTHORED else "fallback")
