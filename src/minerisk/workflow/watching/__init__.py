"""Grading a sensor log as it grows, and holding its alarms."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from minerisk.workflow.watching.events import watch

__all__ = ["watch"]


def __getattr__(name: str) -> Any:
    """``watch`` runs forecasts, which use this package's clock, so it is imported on first use."""
    if name not in __all__:
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    from minerisk.workflow.watching.events import watch

    return watch
