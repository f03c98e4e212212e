"""From what the user wrote to a `Problem`."""
