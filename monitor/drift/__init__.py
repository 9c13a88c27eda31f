"""Who changed, when and how: arrays in, findings out."""
