"""Calls into a student's process. It is not in `checking`, so that it loads fast."""
