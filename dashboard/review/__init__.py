"""The parts of the Disagreements and Codebook pages."""
