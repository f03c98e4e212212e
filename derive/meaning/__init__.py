"""What the symbols are: the context, and resolving notation against it."""
