"""Disagreements, rulings, the final data set and the codebook that grows out of them."""
