"""One port for the dashboard and the API, with the scheduler beside them."""

from importlib import import_module

import streamlit as st
import uvicorn
from starlette.routing import Mount
from streamlit import config

from monitor.server.api import build_api
from monitor.server.scheduler import running_scheduler
from monitor.store.database import Database

# Streamlit's own defaults report usage, show tracebacks and offer to deploy the app.
STREAMLIT_OPTIONS = {
    "browser.gatherUsageStats": False,
    "client.showErrorDetails": "none",
    "client.showErrorLinks": False,
    "client.toolbarMode": "viewer",
    "server.fileWatcherType": "none",
    "server.headless": True,
}


def serve(database: Database, host: str, port: int, every: float) -> None:
    dashboard = import_module("monitor.dashboard.shell")
    address = {"server.address": host, "server.port": port}
    config.get_config_options(force_reparse=True, options_from_flags=STREAMLIT_OPTIONS | dashboard.THEME | address)
    app = st.App(dashboard.entry(database), routes=[Mount("/api", build_api(database))])
    with running_scheduler(database, every):
        uvicorn.run(app, host=host, port=port, log_level="warning")
