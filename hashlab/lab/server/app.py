"""Serving the dashboard."""

import gc
import ipaddress
import os
import sys
import threading
import warnings
import webbrowser
from functools import cache, partial
from typing import Any
from urllib.parse import urlencode

import panel as pn
from tqdm.auto import tqdm

from ...data.datasets import DEFAULT
from ..browser.components import Line, is_served
from ..compute.catalog import Catalog
from ..compute.jobs import Job, Request
from ..compute.settings import DEFAULT_METHODS, DEFAULTS
from ..views.dashboard import Dashboard
from ..views.state import IN_URL
from .access import admit, guard, origins_of
from .prefetching import look_ahead

_default_catalog = cache(Catalog)


def page(catalog: Catalog | None = None, ahead: bool = True) -> Any:
    """Build the whole page for one visit, with its settings kept in the address.

    Parameters
    ----------
    catalog : Catalog, optional
        By default "mnist-5k" and the named data sets on disk.
    ahead : bool, default True
        Whether idle time goes into the sliders' next positions.
    """
    if is_served():
        admit(pn.state.curdoc.session_context.request)  # type: ignore[union-attr]
    url = {
        name: values[0].decode(errors="replace") for name, values in pn.state.session_args.items()
    }
    dashboard = Dashboard(catalog or _default_catalog(DEFAULT), url)
    state, line = dashboard.state, Line(css_classes=["unseen"])
    dashboard.layout.styles = {"--height": "100dvh"}
    dashboard.layout.append(line)
    if is_served():
        meta = {"viewport": "width=device-width, initial-scale=1"}
        pn.state.curdoc.template_variables["meta"] = meta  # type: ignore[union-attr]
    state.param.watch(lambda *_: setattr(line, "search", f"?{urlencode(state.to_url())}"), IN_URL)
    pn.state.on_session_destroyed(dashboard.close)
    if ahead:
        pn.state.on_session_destroyed(look_ahead(state).cancel)
    return dashboard.layout


def serve(
    data: str,
    descriptor: str | None,
    columns: dict[str, Any],
    address: str,
    port: int,
    allowed_hosts: list[str],
    show: bool,
    ahead: bool,
) -> None:
    """Serve the dashboard until Ctrl-C, which ends the process."""
    try:
        interface = ipaddress.ip_address("127.0.0.1" if address == "localhost" else address)
    except ValueError:
        raise ValueError(
            f"--address must be an IP address of this machine, got {address!r}."
        ) from None
    if interface.is_unspecified or interface.version != 4:
        raise ValueError(
            f"--address must be the IPv4 address that visitors will type, got {address}."
        )
    origins = [f"{host}:{port}" for host in (interface, *["localhost"] * interface.is_loopback)]
    origins += [origin for host in allowed_hosts for origin in origins_of(host, port)]
    tqdm.set_lock(threading.RLock())  # its own is a semaphore, which `os._exit` would leave behind
    catalog = Catalog(data, descriptor, public=True, **columns)
    try:
        server = pn.serve(
            lambda: page(catalog, ahead), port=port, address=str(interface),
            websocket_origin=origins, title="hashlab", show=False, start=False, verbose=False,
            location=False,
        )  # fmt: skip
    except OSError as error:
        raise OSError(
            f"Cannot listen on {origins[0]}: {error.strerror}. Try another --port."
        ) from None
    guard(server._tornado)
    # Bokeh says this, to no purpose, at the first click in a tab that was built later.
    warnings.filterwarnings("ignore", "reference already known")
    warming = Job(partial(_warm_up, catalog), on_error=lambda _: None)  # a page will show it
    server.io_loop.add_callback(warming.start)
    print(catalog.own.summary, file=sys.stderr)
    if (n_shown := len(catalog.own.data)) < catalog.own.n_read:
        print(f"The dashboard shows {n_shown:,} of the items.", file=sys.stderr)
    print(f"hashlab is at http://{origins[0]}", flush=True)
    print("Press Ctrl-C to stop.", file=sys.stderr)
    if show:
        threading.Thread(target=webbrowser.open, args=[f"http://{origins[0]}"], daemon=True).start()
    server.run_until_shutdown()
    os._exit(0)  # without waiting for a fit or the compiler; every file is written atomically


async def _warm_up(catalog: Catalog, request: Request) -> None:
    """Import the methods and fit the first ones, whether or not a page has asked yet."""
    try:
        workspace = await request.now(catalog.workspace)
    finally:
        gc.freeze()  # the collector need never walk the modules again
        gc.enable()
    for method in DEFAULT_METHODS:
        await request.later(workspace.run, method, workspace.allowed(DEFAULTS))
