"""Grading a sensor log as it grows, and holding its alarms."""

from minerisk.workflow.watching.events import watch

__all__ = ["watch"]
