"""Calibration sets and their rounds: scoring, review, certification and alerts."""
