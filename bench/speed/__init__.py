"""Time and memory, through each interface that users call."""
