"""A run's memory: its settings, its results so far, and what it has written. One SQLite file.

Everything is entered here before it goes to the output, so after any crash the output holds nothing
that the journal does not know.
"""

import hashlib
import json
import sqlite3
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from limner.errors import LimnerError, UsageError, WriteError
from limner.runs.settings import Outcome

VERSION = 2
_APPLICATION = int.from_bytes(b"limn")
_SCHEMA = f"""
    BEGIN;
    PRAGMA application_id = {_APPLICATION};
    PRAGMA user_version = {VERSION};
    CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT);
    CREATE TABLE results (job INTEGER UNIQUE, stamp TEXT, drawn TEXT, lines TEXT, details TEXT);
    CREATE TABLE written (content INTEGER PRIMARY KEY);
    CREATE TABLE names (name INTEGER PRIMARY KEY, owner INTEGER);
    CREATE TABLE files (entry INTEGER PRIMARY KEY, lines INTEGER, paths TEXT);
    CREATE TABLE listings (url INTEGER UNIQUE, listing TEXT, current INTEGER DEFAULT 1);
    COMMIT;
"""
_FROM_VERSION_1 = f"""
    BEGIN;
    PRAGMA user_version = {VERSION};
    ALTER TABLE listings ADD COLUMN current INTEGER DEFAULT 1;
    COMMIT;
"""


def digest(content: str | bytes) -> int:
    """64 bits that stand for a text, as SQLite's integers hold them."""
    data = content.encode(errors="surrogatepass") if isinstance(content, str) else content
    return _shorten(hashlib.sha256(data).digest())


def file_digest(path: Path) -> int:
    """`digest` of a file's content."""
    with path.open("rb") as file:
        return _shorten(hashlib.file_digest(file, "sha256").digest())


def _shorten(sha256: bytes) -> int:
    return int.from_bytes(sha256[:8], signed=True)


@contextmanager
def open_journal(path: Path | None) -> Iterator["Journal"]:
    """Open and lock the journal at `path`; without one, a journal that ends with the run."""
    try:
        with closing(sqlite3.connect(path or "", timeout=1, isolation_level=None)) as database:
            # The lock keeps a second run out, and lets the log work on network drives.
            database.execute("PRAGMA locking_mode = EXCLUSIVE")
            found = [
                database.execute(f"PRAGMA {name}").fetchone()[0]
                for name in ("application_id", "user_version", "schema_version")
            ]
            if any(found) and (found[0] != _APPLICATION or found[1] not in (1, VERSION)):
                raise UsageError(f"{path} is not a journal that this limner wrote: move it away")
            database.execute("PRAGMA journal_mode = WAL")
            database.execute("PRAGMA synchronous = NORMAL")
            scripts = {0: _SCHEMA, 1: _FROM_VERSION_1, VERSION: "BEGIN EXCLUSIVE; COMMIT;"}
            database.executescript(scripts[found[1]])
            yield Journal(database)
    except sqlite3.Error as error:
        kind = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if kind == sqlite3.SQLITE_BUSY:
            raise UsageError(f"another run is using {path}") from error
        if kind in (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT):
            raise UsageError(f"{path} is damaged, or is no journal: move it away") from error
        raise WriteError(None, str(error), str(path or "a temporary file")) from error


class Journal:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self._execute = database.execute

    def _value(self, query: str, *parameters: object) -> Any:
        row = self._execute(query, parameters).fetchone()
        return row and row[0]

    @contextmanager
    def together(self) -> Iterator[None]:
        """Make the changes inside the block all at once, or not at all."""
        self._execute("BEGIN")
        with self._database:
            yield

    def fact(self, name: str) -> Any:
        return json.loads(self._value("SELECT value FROM facts WHERE name = ?", name) or "null")

    def set_fact(self, name: str, value: Any) -> None:
        self._execute("REPLACE INTO facts VALUES (?, ?)", (name, json.dumps(value)))

    def start_afresh(self, settings: Mapping[str, Any]) -> None:
        """Forget every result, and take new settings."""
        with self.together():
            for table in ("results", "listings", "files"):
                self._execute(f"DELETE FROM {table}")
            self.set_fact("settings", settings)

    def finish(self) -> None:
        """Note the run's end. The next one reads its manifests anew, to see what has changed."""
        with self.together():
            self._execute("UPDATE listings SET current = 0")
            self.set_fact("finished", True)

    def has_results(self) -> bool:
        return bool(self._value("SELECT 1 FROM results"))

    def outcome(self, job: int, stamp: str, drawn: str) -> Outcome | None:
        """An earlier outcome, if the image is the same and so are any pictures that are wanted."""
        query = "SELECT drawn, lines, details FROM results WHERE job = ? AND stamp = ?"
        row = self._execute(query, (job, stamp)).fetchone()
        if row is None or drawn not in ("", row[0]):
            return None
        faces, pictures, *served = json.loads(row[2])
        if drawn and not all(Path(picture).exists() for picture in pictures):
            return None
        return Outcome(row[1], faces, (), pictures, "".join(served), reused=True)

    def enter(self, job: int, stamp: str, drawn: str, outcome: Outcome) -> None:
        """Keep an outcome for the next run, unless something went wrong."""
        if not outcome.problems:
            details = json.dumps([outcome.faces, outcome.pictures, outcome.served])
            row = (job, stamp, drawn, outcome.lines, details)
            self._execute("REPLACE INTO results VALUES (?, ?, ?, ?, ?)", row)

    def claim_content(self, content: int) -> None:
        """Note the digest of a line or a file that is about to be written."""
        self._execute("INSERT OR IGNORE INTO written VALUES (?)", (content,))

    def wrote(self, content: int) -> bool:
        return bool(self._value("SELECT 1 FROM written WHERE content = ?", content))

    def claim_name(self, name: str, owner: int) -> bool:
        """Reserve an output's name, unless another has it. Many disks take `A` for `a`."""
        key = digest(name.casefold())
        holder = self._value("SELECT owner FROM names WHERE name = ?", key)
        if holder is None:
            self._execute("INSERT INTO names VALUES (?, ?)", (key, owner))
        return holder in (None, owner)

    def files_of(self, entry: int, lines: int | None = None) -> list[str]:
        """The files last written for an image, if they were made from these lines."""
        query = "SELECT paths FROM files WHERE entry = ? AND lines = coalesce(?, lines)"
        return json.loads(self._value(query, entry, lines) or "[]")

    def set_files(self, entry: int, lines: int, paths: list[str]) -> None:
        self._execute("REPLACE INTO files VALUES (?, ?, ?)", (entry, lines, json.dumps(paths)))

    def all_files(self) -> Iterator[str]:
        for (paths,) in self._execute("SELECT paths FROM files"):
            yield from json.loads(paths)

    def remember(
        self, url: str, read: Callable[[], Any], on_failure: Callable[[str], None] | None
    ) -> Any:
        """What a IIIF document lists, so that a resumed run need not fetch it again.

        Args:
            on_failure: if given, a document that can no longer be read is reported to it, and
                lists what it did in the last run, so that a server's outage empties no results.
        """
        query = "SELECT listing, current FROM listings WHERE url = ?"
        known, current = self._execute(query, (digest(url),)).fetchone() or ("", False)
        if current:
            return json.loads(known)
        try:
            listing = read()
        except LimnerError as error:
            if not known or on_failure is None:
                raise
            on_failure(f"{error}; what it listed before is kept, unless you add --force")
            return json.loads(known)
        self._execute("REPLACE INTO listings VALUES (?, ?, 1)", (digest(url), json.dumps(listing)))
        return listing
