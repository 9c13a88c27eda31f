"""The HTTP API, mounted at /api."""

from importlib.metadata import version

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline

from monitor.server.api import ratings, results
from monitor.server.api.failures import HANDLERS, RESPONSES
from monitor.server.health import health_router
from monitor.store.database import Database

DESCRIPTION = (
    "Post ratings to a study, and read its agreement, trends and alerts. Every route but `/health` needs a token of "
    "that study: issue one with `raterwatch token issue`, or on the Settings page."
)


def build_api(database: Database) -> FastAPI:
    api = FastAPIOffline(
        title="raterwatch",
        version=version("raterwatch"),
        description=DESCRIPTION,
        redoc_url=None,
        swagger_ui_parameters={"validatorUrl": None},
        exception_handlers=HANDLERS,
    )
    api.state.database = database
    api.include_router(health_router(database))
    for router in (ratings.router, results.router):
        api.include_router(router, prefix="/studies/{study:path}", responses=RESPONSES)  # a name may hold a slash
    return api
