"""The names under which a bot's domain declares open chat."""

CHAT_RESPONSE = "utter_convline_chat"
CHAT_ACTION = "action_convline_chat"
