"""Runs the book's experiments and turns their samples into its pages.

    experiment -> result.json -> a chapter's report.py -> summary + figures -> page

A report needs only the names below.
"""

from . import charts
from .measures import Measure, largest, smallest
from .report import Report

__all__ = ["Measure", "Report", "charts", "largest", "smallest"]
