"""A PostgreSQL server of the drill's own, in a temporary folder, which it may crash as it likes."""

import os
import resource
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

USER = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root


def programs() -> Path | None:
    on_path = shutil.which("initdb")
    found = [Path(on_path).resolve()] if on_path else sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    return found[-1].parent if found else None


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def wait_for(what: str, check: Callable[[], object], seconds: float = 300) -> None:
    deadline = time.monotonic() + seconds
    while not check():
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds} s for {what}")
        time.sleep(0.02)


def limit_file_size(limit: int | None) -> None:
    if limit:
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))


class Postgres:
    def __init__(self, folder: Path) -> None:
        self.folder, self.port, password = folder, free_port(), secrets.token_hex()
        self.url = f"postgresql://drill:{password}@127.0.0.1:{self.port}/postgres"
        (folder / "password").write_text(password)
        if USER:
            for path in (folder, folder / "password"):
                shutil.chown(path, USER)
        options = ("--username=drill", "--auth=scram-sha-256", "--pwfile=password", "--encoding=UTF8", "--no-locale")
        if self._run("initdb", "--pgdata=data", "--wal-segsize=1", "--no-sync", *options).wait():
            raise RuntimeError((folder / "log").read_text())

    def start(self, file_size_limit: int | None = None) -> None:
        options = ("-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", "")
        self.server = self._run("postgres", *options, preexec_fn=lambda: limit_file_size(file_size_limit))
        wait_for("PostgreSQL", lambda: self._run("pg_isready", "-qh", "127.0.0.1", "-p", str(self.port)).wait() == 0)

    def stop(self, *, crash: bool = False) -> None:
        """A crash skips the shutdown checkpoint, so that the next start has to recover from the log."""
        self.server.send_signal(signal.SIGQUIT if crash else signal.SIGINT)
        self.server.wait()

    def _run(self, program: str, *arguments: str, **options: Any) -> subprocess.Popen[bytes]:
        home = programs()
        if home is None:
            raise SystemExit("The drill needs PostgreSQL's initdb, on PATH or under /usr/lib/postgresql.")
        with (self.folder / "log").open("ab") as log:
            command = [str(home / program), *arguments]
            return subprocess.Popen(command, cwd=self.folder, user=USER, stdout=log, stderr=log, **options)


@contextmanager
def own_postgres() -> Iterator[Postgres]:
    with tempfile.TemporaryDirectory(prefix="raterwatch-drill-") as folder:
        postgres = Postgres(Path(folder))
        try:
            postgres.start()
            yield postgres
        finally:
            postgres.stop(crash=True)
