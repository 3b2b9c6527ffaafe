"""A PostgreSQL server of our own on loopback, for tests and benchmarks."""

import os
import shutil
import socket
import subprocess
import tempfile
from itertools import count
from pathlib import Path
from typing import Self

import psycopg

PASSWORD = "correct-horse-7"


def find_programs() -> Path | None:
    """Debian keeps them off the path."""
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    return Path(found).resolve().parent if found else None


class LocalPostgres:
    def __enter__(self) -> Self:
        self._user = "nobody" if os.geteuid() == 0 else None  # It refuses to run as root.
        self._home, self._numbers = Path(tempfile.mkdtemp(prefix="focuscrawl-postgres-")), count()
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        (self._home / "password").write_text(PASSWORD)
        if self._user:
            shutil.chown(self._home, self._user)
        self._run("initdb", "--username=crawler", "--pwfile=password", "--auth=scram-sha-256", "--encoding=UTF8", "-N")
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        shutil.rmtree(self._home)

    def start(self) -> None:
        self._run("pg_ctl", "start", "--log=log", f"--options=-h 127.0.0.1 -p {self.port} -k {self._home}")

    def stop(self) -> None:
        """As abruptly as a crash."""
        self._run("pg_ctl", "stop", "--mode=immediate")

    def url(self, name: str) -> str:
        return f"postgresql://crawler:{PASSWORD}@127.0.0.1:{self.port}/{name}"

    def new_database(self, options: str = "") -> str:
        name = f"crawl{next(self._numbers)}"
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} {options}".encode())
        return self.url(name)

    def _run(self, program: str, *arguments: str) -> None:
        programs = find_programs()
        assert programs, "PostgreSQL's server programs are not installed"
        command: list[str | Path] = [programs / program, *arguments, "--pgdata=data"]
        environment = os.environ | {"LC_ALL": "C"}
        subprocess.run(command, cwd=self._home, user=self._user, env=environment, check=True, capture_output=True)
