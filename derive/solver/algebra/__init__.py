"""Algebra as it is done on a board: in the author's letters and order."""
