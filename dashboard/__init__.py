"""The Streamlit dashboard. Its own modules are imported relatively: it is `monitor.dashboard` once installed."""
