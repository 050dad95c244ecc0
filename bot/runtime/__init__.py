"""Devices, base models and checkpoints."""
