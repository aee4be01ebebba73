"""A streaming early-risk monitor for depression."""
