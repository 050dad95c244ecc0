"""Loading models and running them fast."""
