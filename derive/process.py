"""Settings for a process that is ours alone. A caller's process is left as it is."""

import gc


def collect_rarely() -> None:
    """Algebra makes many short-lived objects and few cycles, so the collector can wait."""
    gc.set_threshold(20_000, 20, 100)
