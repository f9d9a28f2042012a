"""The secret that keeps the computer's other accounts out of the studio."""

import hmac
import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

import platformdirs

_KEY_BYTES = 32


class Secret:
    """The `token` that a request must show.

    It is the same each time that this user opens this folder, so an open tab outlives a restart.
    """

    def __init__(self, folder: Path | None) -> None:
        self.token = hmac.new(_user_key(), os.fsencode(folder or ""), "sha256").hexdigest()[:48]
        self._tickets: list[str] = []

    def ticket(self) -> str:
        """A token that works once, for a command line: every account can read those."""
        self._tickets.append(secrets.token_hex(24))
        return self._tickets[-1]

    def is_token(self, given: str) -> bool:
        return _equal(given, self.token)

    def redeem(self, given: str) -> bool:
        """Whether this is the token or a ticket; a ticket is then spent."""
        left = [ticket for ticket in self._tickets if not _equal(given, ticket)]
        was_ticket, self._tickets = len(left) < len(self._tickets), left
        return was_ticket or self.is_token(given)


def _equal(given: str, wanted: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), wanted.encode())


def _user_key() -> bytes:
    """Random bytes, kept in a file that only this user can read; for one run, if none can be."""
    # Not in the cache, which several accounts may share.
    path = platformdirs.user_state_path("limner", False) / "studio-key"
    with suppress(OSError):
        is_private = os.name != "posix" or not path.stat().st_mode & 0o077
        if is_private and len(key := path.read_bytes()) == _KEY_BYTES:
            return key
    key = secrets.token_bytes(_KEY_BYTES)
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        # Unlike other new files, a temporary one is private from the start.
        with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as file:
            file.write(key)
        Path(file.name).replace(path)
    return key
