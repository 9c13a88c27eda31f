"""The HTTP API, mounted at /api."""

from fastapi import FastAPI

from monitor.server.health import health_router
from monitor.store.database import Database


def build_api(database: Database) -> FastAPI:
    api = FastAPI(title="raterwatch", docs_url=None, redoc_url=None)
    api.include_router(health_router(database))
    return api
