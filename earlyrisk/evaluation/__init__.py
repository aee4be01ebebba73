"""Measuring models on labelled timelines."""
