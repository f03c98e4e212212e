"""Strategies for optimisation problems."""
