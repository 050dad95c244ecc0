"""The model server, and the client that Rasa workers reach it with."""
