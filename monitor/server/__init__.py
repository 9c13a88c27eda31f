"""The web process: API, sign-in and scheduler around the dashboard."""
