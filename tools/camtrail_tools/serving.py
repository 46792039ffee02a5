"""A running central with its console."""

import os
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, nullcontext

import uvicorn
from starlette.types import Receive, Scope, Send

from camtrail_central.access import accounts
from camtrail_central.access.certificates import Certificate, self_signed
from camtrail_central.access.readings import Readings
from camtrail_central.api.app import create_app
from camtrail_central.api.context import Context
from camtrail_central.archive.catalogue import open_catalogue
from camtrail_central.cases.exports import keep_exporting
from camtrail_central.enrolment import central_keys
from camtrail_central.index.keeper import Keeper
from camtrail_central.notices.delivery import keep_delivering
from camtrail_central.privacy.upkeep import keep_forgetting
from camtrail_central.service import Service
from camtrail_central.settings import CentralSettings
from camtrail_central.video.copying import keep_copying
from camtrail_tools.cluster.joining import search_executor
from camtrail_tools.output import say
from camtrail_tools.signing_in import console_address, host_names, sign_in_link
from camtrail_tools.site import Site
from camtrail_wire.errors import CamtrailError

DEFAULT_PORT = 8470


@contextmanager
def serving(
    site: Site,
    port: int | None,
    link: str | None,
    stop: threading.Event,
    scheduler: str | None = None,
) -> Iterator[Service]:
    """If any part of central fails, `stop` is set and the failure is raised on leaving."""
    site.detector, site.embedder  # noqa: B018  # a bad model stops this before the site is touched
    settings, keeper = site.settings.central, Keeper(site.central)
    certificate = _own_certificate(site)
    with ExitStack() as stack:
        executor = stack.enter_context(search_executor(site, scheduler, lasting=True))
        listener = stack.enter_context(_listen(settings, port))
        service = stack.enter_context(Service(site.central, link, stop.set))
        site.keep_embedder()
        service.keep_current(keeper, site.portrait, Site(site.folder).portrait)
        service.start(keep_delivering, site.central, site.settings.notices, service.stop)
        service.start(keep_copying, site.central, service.ingest.ask, service.stop)
        service.start(keep_forgetting, site.central, service.live, keeper, service.stop)
        service.start(
            keep_exporting,
            site.central,
            service.live,
            service.ingest.ask,
            site.detector,
            service.stop,
        )
        (site.central / "port").write_text(str(listener.getsockname()[1]))
        if settings.speaks_tls:
            certificate = certificate or self_signed(site.central, host_names(settings))
            say(f"The certificate's SHA-256 fingerprint is {certificate.fingerprint}")
        context = Context(
            service,
            settings,
            site.settings.notices,
            keeper,
            site.portrait,
            executor,
            f"camtrail-{central_keys(site.central).public.hex()[:8]}",
            host_names(settings),
            Readings(site.central),
        )
        server = _server(context, certificate)

        def serve() -> None:
            with context.readings.flushing():
                server.run([listener])

        service.start(serve)
        stack.callback(setattr, server, "should_exit", True)
        if link:
            say(f"Boxes deliver to {link}.")
        print(_welcome(site), flush=True)
        yield service
        service.check()


def _server(context: Context, certificate: Certificate | None) -> uvicorn.Server:
    app, precedence = create_app(context), context.service.ingest.clerk.precedence

    async def searches_first(scope: Scope, receive: Receive, send: Send) -> None:
        is_search = scope["path"].startswith("/api/search/")
        with precedence.claimed() if is_search else nullcontext():
            await app(scope, receive, send)

    config = uvicorn.Config(
        searches_first,
        log_config=None,
        access_log=False,
        lifespan="off",
        ws="none",
        proxy_headers=False,  # a forged address would get round the throttle and into the log
        server_header=False,
        timeout_graceful_shutdown=2,
        ssl_certfile=certificate.chain if certificate else None,
        ssl_keyfile=certificate.key if certificate else None,
    )
    return uvicorn.Server(config)


def _own_certificate(site: Site) -> Certificate | None:
    chain, key = site.settings.central.certificate, site.settings.central.certificate_key
    if chain is None or key is None:
        return None
    certificate = Certificate(site.folder / chain.expanduser(), site.folder / key.expanduser())
    certificate.check()
    return certificate


def _welcome(site: Site) -> str:
    """A link makes an admin of whoever reads it, and more people read a log than a terminal.

    So a log gets one only while there is no other way in, and systemd's journal never does.
    """
    with closing(open_catalogue(site.central)) as catalogue:
        new = not any(account.has_password for account in accounts.every(catalogue))
    output = os.fstat(sys.stdout.fileno())
    journal = os.environ.get("JOURNAL_STREAM") == f"{output.st_dev}:{output.st_ino}"
    if sys.stdout.isatty() or (new and not journal):
        return f"Open this link to sign in. It works once.\n\n    {sign_in_link(site)}\n"
    return (
        f"The console is at {console_address(site)}/\n"
        f"For a link that signs you in: {site.command('central login')}"
    )


def _listen(settings: CentralSettings, port: int | None) -> socket.socket:
    address = str(settings.listen), DEFAULT_PORT if port is None else port
    six = settings.listen.version == 6
    try:
        return socket.create_server(
            address,
            family=socket.AF_INET6 if six else socket.AF_INET,
            dualstack_ipv6=six and settings.listen.is_unspecified,
        )
    except OSError as error:
        if port is None and settings.listen.is_loopback:  # on a network, people have bookmarks
            return _listen(settings, 0)
        raise CamtrailError(
            f"Cannot serve on port {address[1]} of {address[0]}: {os.strerror(error.errno or 0)}."
        ) from error
