"""Parts that several of the monitoring pages show."""
