"""Arrays in, arrays out: everything that turns posts and windows into numbers."""
