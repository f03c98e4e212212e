"""Propose the steps of a derivation. The kernel judges each one."""
