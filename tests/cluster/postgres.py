"""A real PostgreSQL on loopback, and a relay that loses the answer to a commit."""

import contextlib
import itertools
import select
import signal
import socket
import socketserver
import subprocess
import threading

from harness import AS_A_USER, free_port, wait_for
from rig import PROGRAMS

PASSWORD = "sesame@1"


class Postgres:
    def __init__(self, folder):
        self.folder = folder
        self.port = free_port()
        self.numbers = itertools.count(1)
        self.process = None

    def url(self, database="postgres"):
        password = PASSWORD.replace("@", "%40")
        return f"postgresql://joust:{password}@127.0.0.1:{self.port}/{database}"

    def sql(self, statement, url=None):
        command = [PROGRAMS / "psql", "-XAtqc", statement, url or self.url()]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()

    def new_database(self, options=""):
        """The URL of an empty one."""
        name = f"test_{next(self.numbers)}"
        self.sql(f"CREATE DATABASE {name} {options}")
        return self.url(name)

    def start(self):
        log = self.folder / "log"
        # Without fsync a commit survives PostgreSQL's crash, though not the machine's.
        options = ["-p", str(self.port), "-h", "127.0.0.1", "-k", "", "-F"]
        with log.open("a") as output:
            self.process = subprocess.Popen(
                [*AS_A_USER, PROGRAMS / "postgres", "-D", self.folder / "data", *options],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )

        def answers():
            assert self.process.poll() is None, log.read_text()
            with contextlib.suppress(subprocess.CalledProcessError):
                return self.sql("SELECT 1")

        wait_for(answers, 300)

    def stop(self, how=signal.SIGINT):
        """SIGQUIT is a crash: the next start recovers from the log."""
        self.process.send_signal(how)
        self.process.wait(120)

    @contextlib.contextmanager
    def stopped(self, how=signal.SIGINT):
        self.stop(how)
        try:
            yield
        finally:
            self.start()

    def __enter__(self):
        (self.folder / "password").write_text(PASSWORD)
        options = ["-U", "joust", "-A", "scram-sha-256", "--pwfile", self.folder / "password"]
        options += ["-E", "UTF8", "--locale=C", "--no-sync", "-D", self.folder / "data"]
        made = subprocess.run([*AS_A_USER, PROGRAMS / "initdb", *options], capture_output=True)
        assert made.returncode == 0, made.stderr.decode()
        self.start()
        return self

    def __exit__(self, *_):
        self.stop(signal.SIGQUIT)


class Relay(socketserver.ThreadingTCPServer):
    """A transaction that has sent `mark` is committed, and then cut off before the answer."""

    daemon_threads = True

    def __init__(self, postgres, mark):
        super().__init__(("127.0.0.1", 0), socketserver.BaseRequestHandler)
        self.postgres = postgres
        self.mark = mark
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def url(self, direct):
        return direct.replace(f":{self.postgres.port}/", f":{self.server_address[1]}/")

    def finish_request(self, request, _):
        address = ("127.0.0.1", self.postgres.port)
        with socket.create_connection(address) as database, contextlib.suppress(OSError):
            marked = False
            while True:
                source = select.select([request, database], [], [])[0][0]
                if not (data := source.recv(1 << 16)):
                    return
                (database if source is request else request).sendall(data)
                if source is request and self.mark and self.mark in data:
                    marked, self.mark = True, None
                if source is request and marked and b"COMMIT" in data:
                    database.recv(1 << 16)
                    return

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
