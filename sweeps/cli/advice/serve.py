"""`corefsweep serve`."""

import os

from coref.errors import SettingsError

TOKEN_VARIABLE = "COREFSWEEP_API_TOKEN"
SHORTEST_TOKEN = 16


def serve(*, host: str = "127.0.0.1", port: int = 8000, model: str | None = None) -> None:
    """Serve the recommender's page and API, until Ctrl-C.

    Parameters
    ----------
    host
        The address to listen on. Any but 127.0.0.1, ::1 and localhost needs a token in
        COREFSWEEP_API_TOKEN.
    port
        The port to listen on.
    model
        Advise on this source model only, from its own evidence.
    """
    token = token_for(host)
    from analysis.api.app import create_app
    from analysis.api.serving import address, listen, run
    from analysis.recommender.adviser import Adviser

    app, listener = create_app(Adviser(model), token), listen(host, port)
    print(f"Recommender: {address(listener)}", flush=True)
    run(app, listener)


def token_for(host: str) -> str | None:
    """The environment's token, if any. Raises `SettingsError` if this host needs a better one."""
    from analysis.api.guards import LOOPBACK

    token = os.environ.get(TOKEN_VARIABLE, "").strip()
    is_local = host.lower() in {name.strip("[]") for name in LOOPBACK}
    if (token or not is_local) and len(token) < SHORTEST_TOKEN:
        raise SettingsError(
            f"set {TOKEN_VARIABLE} to at least {SHORTEST_TOKEN} random characters. Serving on any "
            "address but 127.0.0.1, ::1 and localhost needs it, and clients send it as a bearer "
            "token"
        )
    return token or None
