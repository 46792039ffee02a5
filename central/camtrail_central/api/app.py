"""The web application."""

from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.middleware.trustedhost import TrustedHostMiddleware

from camtrail_central.api import people_routes, search_routes, session_routes, track_routes
from camtrail_central.api.context import Context
from camtrail_central.api.guard import Guard
from camtrail_central.people.numbering import NotFoundError
from camtrail_wire.errors import CamtrailError

CONSOLE = Path(__file__).parent.parent / "console"


def create_app(context: Context) -> FastAPI:
    # FastAPI's own documentation pages load scripts from the internet.
    app = FastAPI(title="Camtrail", version=version("camtrail"), docs_url=None, redoc_url=None)
    app.state.context = context
    app.add_exception_handler(CamtrailError, _explain)
    app.exception_handler(RequestValidationError)(_name_faults)
    app.add_middleware(Guard)
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=["127.0.0.1", "localhost"])
    for routes in (session_routes, track_routes, people_routes, search_routes):
        app.include_router(routes.router, prefix="/api")
    app.mount("/", StaticFiles(directory=CONSOLE, html=True))
    return app


def _name_faults(_: Request, error: RequestValidationError) -> JSONResponse:
    """FastAPI's own answer repeats the input, and fails on what JSON cannot hold, such as NaN."""
    faults = [{key: fault[key] for key in ("loc", "msg", "type")} for fault in error.errors()]
    return JSONResponse({"detail": faults}, 422)


def _explain(_: Request, error: Exception) -> JSONResponse:
    return JSONResponse({"detail": str(error)}, 404 if isinstance(error, NotFoundError) else 400)
