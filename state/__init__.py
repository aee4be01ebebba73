"""Users' four-week windows, their bytes, and the stores that keep them."""
