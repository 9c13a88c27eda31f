"""GET /api/health, which needs no token."""

from fastapi import APIRouter

from monitor.services.status import pulse
from monitor.store.database import Database


def health_router(database: Database) -> APIRouter:
    router = APIRouter()

    @router.get("/health")
    def health() -> dict[str, bool]:
        return {"scheduler_running": pulse(database).running}

    return router
