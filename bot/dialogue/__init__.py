"""Conversations as Rasa records them. Events arrive as dictionaries, so Rasa itself is not needed."""
