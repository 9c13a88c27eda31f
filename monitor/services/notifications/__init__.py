"""Telling people about alerts: targets, what is said, and its delivery."""
