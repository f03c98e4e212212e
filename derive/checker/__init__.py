"""Reads documents and judges each relation sign in them."""
