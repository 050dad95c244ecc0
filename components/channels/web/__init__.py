"""The web page: DiSCoL's demo as a Rasa channel."""
