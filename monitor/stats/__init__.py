"""Agreement statistics and rolling windows: arrays in, results out."""
