"""Proof by normal form. Every rewrite here is an identity, so a zero difference is a proof."""
