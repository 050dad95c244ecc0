"""Public corpora, converted from their official formats to Convline's JSON Lines."""
