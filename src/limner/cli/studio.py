"""`limner studio`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from limner.cli import _shared as shared
from limner.errors import needs_extra


def command(
    collection: Annotated[
        Path | None, Argument(help="A folder of images, with a sub-folder for each artist.")
    ] = None,
    port: Annotated[
        int | None, Option(min=0, max=65535, help="By default 8068, or a free one if it is taken.")
    ] = None,
    metadata: shared.Metadata = None,
    model: shared.Model = "accurate",
    min_score: shared.MinScore = 0.5,
    browser: Annotated[bool, Option(help="Open the page in your browser.")] = True,
) -> None:
    """See, correct, compare and stylise faces, in a page that only you can open."""
    with needs_extra("studio", "The studio"):
        from limner.studio.app import create_app
        from limner.studio.serving import address_of, listen, make_server

    with listen(port) as listener:
        app = create_app(collection, metadata=metadata, model=model, min_score=min_score)
        secret = app.state.studio.secret
        shared.say(f"The studio is at {address_of(listener, secret.token)} (Ctrl+C stops it)")
        if browser:
            import threading
            import webbrowser

            address = address_of(listener, secret.ticket())
            # Some browsers return only when their window is closed.
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        make_server(app).run([listener])
