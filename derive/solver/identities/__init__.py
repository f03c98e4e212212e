"""Strategies for `prove` and `expand`."""
