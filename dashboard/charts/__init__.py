"""Altair chart builders. They do not import Streamlit, so the report draws the same charts."""
