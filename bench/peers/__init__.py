"""The two-step job as a careful engineer would write it with the usual libraries."""
