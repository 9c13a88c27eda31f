"""The parts of the Import, Sources and Settings pages."""
