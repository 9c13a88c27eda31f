"""The reliability report: one self-contained HTML file."""
