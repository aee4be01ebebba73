"""Looking into a running monitor: one user, the whole set-up, a candidate model. It only reads."""
