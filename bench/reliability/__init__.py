"""Crashes, floods and outside systems, for longer than a test can afford."""
