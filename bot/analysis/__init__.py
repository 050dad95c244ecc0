"""Language, entities, topics and keywords of a message."""
