"""Signing in and out, and the sign of life."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.responses import PlainTextResponse, RedirectResponse
from pydantic import Field

from camtrail_central.access import accounts, audit, credentials
from camtrail_central.access.policies import OVERSIGHT, Oversight
from camtrail_central.access.rights import Role
from camtrail_central.api.callers import Viewer
from camtrail_central.api.context import Context, Opened, Shared
from camtrail_central.api.guard import address
from camtrail_central.archive.catalogue import open_catalogue
from camtrail_central.views import iso, zone_name
from camtrail_wire.clock import utc_ms
from camtrail_wire.errors import CamtrailError
from camtrail_wire.toml_files import Table

router = APIRouter()
FREE_TRIES, FREE_TRIES_FROM_AN_ADDRESS = 5, 20
Password = Annotated[str, Field(max_length=accounts.PASSWORD_CHARACTERS[-1])]


class SignIn(Table):
    name: Annotated[str, Field(max_length=200)]
    password: Password


class PasswordChange(Table):
    current: Password = ""
    """Not needed while the account has none."""
    new: Password


@dataclass(frozen=True)
class SessionView:
    name: str
    role: Role
    cameras: list[str] | None
    """Null is all of them."""
    has_password: bool
    time_zone: str | None
    """Its IANA name, or null if the machine's zone has none."""
    now: str
    policies: Oversight


def _catalogue(context: Shared) -> Iterator[sqlite3.Connection]:
    with closing(open_catalogue(context.folder)) as catalogue:
        yield catalogue


Catalogue = Annotated[sqlite3.Connection, Depends(_catalogue)]


@router.get("/health")
async def health() -> dict[str, str]:
    return {"status": "ok"}


@router.get("/login", status_code=303, responses={401: {"description": "The link is spent."}})
def use_link(catalogue: Catalogue, context: Shared, request: Request, token: str = "") -> Response:
    """Exchange a one-time link for a session cookie."""
    link = credentials.find(catalogue, token, "link")
    if not link or not credentials.end(catalogue, link):
        advice = "This link is used up or too old. `camtrail central login` prints a new one."
        return PlainTextResponse(advice, 401)
    response = RedirectResponse("/", 303)
    _open_session(catalogue, context, request, response, link.account, "link")
    return response


@router.post(
    "/login",
    status_code=204,
    responses={401: {"description": "Wrong."}, 429: {"description": "Too many tries."}},
)
def login(
    catalogue: Catalogue, context: Shared, request: Request, response: Response, asked: SignIn
) -> None:
    """Exchange a name and password for a session cookie."""
    name = accounts.tidy(asked.name)
    tries = {f"from {address(request)}": FREE_TRIES_FROM_AN_ADDRESS, f"as {name}": FREE_TRIES}
    if browser := _known_browser(catalogue, context, request, name):
        tries = {f"browser {browser.id}": FREE_TRIES}  # so that nobody else can lock them out
    with context.throttle.trying(tries):
        if not accounts.knows_password(catalogue, name, asked.password):
            # What is not an account's name may be a password in the wrong field.
            who = name if accounts.find(catalogue, name) else "(unknown)"
            actor = audit.Actor(who, f"password from {address(request)}")
            audit.record(context.folder, actor, "sign_in.failed", {})
            raise HTTPException(401, "The name or the password is wrong.")
    _open_session(catalogue, context, request, response, name, "password")


@router.post("/logout", status_code=204)
def logout(caller: Viewer, archive: Opened, context: Shared, response: Response) -> None:
    """Ends the session, or the token, that the request came with."""
    credentials.end(archive.catalogue, caller.credential)
    caller.audit("sign_out")
    response.delete_cookie(context.cookie)


@router.get("/session")
def session(caller: Viewer, archive: Opened) -> SessionView:
    return SessionView(
        caller.name,
        caller.role,
        caller.credential.rights.listed,
        accounts.get(archive.catalogue, caller.name).has_password,
        zone_name(),
        iso(utc_ms()),
        OVERSIGHT.get(archive.catalogue),
    )


@router.put("/session/password", status_code=204)
def change_password(
    caller: Viewer, archive: Opened, context: Shared, asked: PasswordChange
) -> None:
    """Ends the account's other sessions."""
    if caller.credential.use != "session":
        raise CamtrailError("A token cannot change its owner's password. Sign in.")
    catalogue = archive.catalogue
    with context.throttle.trying({f"password of {caller.name}": FREE_TRIES_FROM_AN_ADDRESS}):
        has_one = accounts.get(catalogue, caller.name).has_password
        if has_one and not accounts.knows_password(catalogue, caller.name, asked.current):
            raise CamtrailError("The current password is wrong.")
        accounts.set_password(catalogue, caller.name, asked.new, keep=caller.credential.id)
    caller.audit("account.password", name=caller.name)


def _browser_cookie(context: Context, name: str) -> str:
    """One for each account, since guards share a desk."""
    return f"{context.cookie}-{name.encode().hex()}"


def _known_browser(
    catalogue: sqlite3.Connection, context: Context, request: Request, name: str
) -> credentials.Credential | None:
    secret = request.cookies.get(_browser_cookie(context, name), "")
    found = credentials.find(catalogue, secret, "browser")
    return found if found and found.account == name else None


def _open_session(
    catalogue: sqlite3.Connection,
    context: Context,
    request: Request,
    response: Response,
    name: str,
    by: str,
) -> None:
    audit.record(context.folder, audit.Actor(name, f"{by} from {address(request)}"), "sign_in", {})
    before = credentials.find(catalogue, request.cookies.get(context.cookie, ""), "session")
    for replaced in filter(None, [before, _known_browser(catalogue, context, request, name)]):
        credentials.end(catalogue, replaced)
    cookies: list[tuple[str, credentials.Use, int | None, str]] = [
        (context.cookie, "session", None, "/"),  # central, not the browser, says when it lapses
        (
            _browser_cookie(context, name),
            "browser",
            credentials.LIFE_MS["browser"] // 1000,
            "/api/login",
        ),
    ]
    for cookie, use, life_s, path in cookies:
        secret, secure = credentials.issue(catalogue, use, name), context.settings.speaks_tls
        response.set_cookie(
            cookie, secret, life_s, path=path, secure=secure, httponly=True, samesite="strict"
        )
