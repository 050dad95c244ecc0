"""What the stub generator answers to certain words."""

LONG_TEXT = "".join(f"Line {number:04} 😀 <a> & more. " for number in range(400))[:9000]
LONG_PLAN = ["二十世纪五十年代美国西海岸的冷爵士乐和它的主要演奏家", "迈尔斯·戴维斯录制的那几张最有名的唱片"]

REPLIES = {
    "long": {"text": LONG_TEXT},
    "blank": {"text": " ", "convline": {"convlines": ["jazz"], "fallback": None}},
    "generate": {"text": "<!channel> I *like* jazz.", "convline": {"convlines": ["jazz"], "fallback": None}},
    "plan?": {"text": "plan: jazz", "convline": {"plan": ["jazz"], "alternatives": [["piano"], LONG_PLAN]}},
    "menu": {"text": "Sure?", "buttons": [{"title": "Yes", "payload": '/affirm{"rank": "guest"}'}]},
    "picture": {"image": "https://example.invalid/cover.png"},
}
