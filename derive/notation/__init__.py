"""LaTeX to an immutable tree with source spans, and back."""
