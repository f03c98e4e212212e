"""Lay derivations and reports out, and write them in each format."""
