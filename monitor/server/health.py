"""GET /api/health, which needs no token."""

from fastapi import APIRouter, Response

from monitor.services.operations.health import Health, health
from monitor.store.database import Database


def health_router(database: Database) -> APIRouter:
    router = APIRouter()

    @router.get("/health", summary="Health of the database and the scheduler")
    def get_health(response: Response, strict: bool = False) -> Health:
        """503 when the database is down; with `strict`, also when the scheduler has stopped or a refresh fails."""
        found = health(database)
        if found.status == "down" or (strict and found.status != "ok"):
            response.status_code = 503
        return found

    return router
