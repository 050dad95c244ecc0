"""Open chat on an action server, for a bot whose one NLG is taken."""

from convline.actions.chat import ActionConvlineChat

__all__ = ["ActionConvlineChat"]
