"""Servers that share one database and one data folder, and what they leave lying about."""

import contextlib
import resource
import subprocess

import psutil
from harness import JOUST, environment, is_gone, wait_for

LOCKS = {"server.lock", "door.lock", "traffic.lock"}


class Installation:
    def __init__(self, folder, serve, hub, count=1, minio=None, **settings):
        """`folder` must be the working folder, by which its processes are known."""
        self.folder, self.hub, self.minio, self.settings = folder, hub, minio, settings
        self.data, self.temp = folder / "data", folder / "temp"
        self.temp.mkdir()
        self.others_uploads = minio.uploads() if minio else set()
        self.servers = [
            serve({"TMPDIR": self.temp}, data=self.data, **settings) for _ in range(count)
        ]

    def running(self):
        return [server for server in self.servers if server.process.poll() is None]

    def processes(self):
        """All but the servers, whoever their parent is by now."""
        servers = {server.process.pid for server in self.running()}
        return [
            process
            for process in psutil.process_iter(["name", "cwd"])
            if process.info["cwd"] == str(self.folder)
            and process.info["name"].startswith("joust")
            and process.pid not in servers
            and not is_gone(process)
        ]

    def children(self, server, word=""):
        """Those with this in their command, the oldest first."""
        found = []
        for child in server.workers():
            with contextlib.suppress(psutil.NoSuchProcess):
                if word in " ".join(child.cmdline()):
                    found.append(child)
        return sorted(found, key=lambda child: child.pid)

    def orphans(self):
        servers = {server.process.pid for server in self.running()}
        found = []
        for process in self.processes():
            with contextlib.suppress(psutil.NoSuchProcess):
                if process.ppid() not in servers:
                    found.append(process)
        return found

    def kill(self, server):
        server.process.kill()
        self.bury(server)

    def bury(self, server):
        server.url = None  # The port may soon be another program's.
        server.process.wait()
        with (self.folder / "dead servers.txt").open("a") as all_output:
            all_output.write(server.output())
        wait_for(lambda: not self.orphans(), 10)

    def kill_while_starting(self, server, pause):
        command = [JOUST, "serve", "--listen", "127.0.0.1:0"]
        with subprocess.Popen(
            command, env=environment(**server.env), stderr=subprocess.DEVNULL
        ) as starting:
            pause()
            starting.kill()

    @contextlib.contextmanager
    def disk_full_at(self, size):
        """No file can grow beyond it. Unlike a small file system, this needs no rights."""
        ordinary = resource.getrlimit(resource.RLIMIT_FSIZE)

        def set_limit(limit):
            servers = [psutil.Process(server.process.pid) for server in self.running()]
            for find in (lambda: servers, self.processes):
                for process in find():
                    with contextlib.suppress(psutil.NoSuchProcess):
                        process.rlimit(resource.RLIMIT_FSIZE, limit)

        set_limit((size, ordinary[1]))
        try:
            yield
        finally:
            set_limit(ordinary)

    def leftovers(self):
        """All that there should not be once every submission is torn down or has failed."""
        found = [f"the process {process.pid}" for process in self.processes()]
        try:
            paths = [path for path in self.data.glob("*") if not path.is_dir()]
            paths = [p for p in paths if p.name not in LOCKS and not p.name.startswith("joust.db")]
            scratches = sorted(self.data.glob("joust-downloads.tmp/*"))
            paths += scratches[len(self.running()) :]
            paths += [p for each in scratches for p in each.iterdir() if p.name != "owner.lock"]
            paths += [p for p in self.data.glob("*/*") if p not in scratches]
            paths += [*self.temp.iterdir(), *self.hub.partial_files()]
            paths += self.hub.cache.rglob("*.part")
        except FileNotFoundError as vanished:
            paths = [vanished.filename]
        found += [f"the file {path}" for path in paths]
        if self.minio:
            found += [f"the object {name}" for name in self.minio.models(self.settings)]
            found += [f"the upload {path}" for path in self.minio.uploads() - self.others_uploads]
        return found

    def assert_nothing_is_left(self):
        # S3's cache is swept every 30 s.
        with contextlib.suppress(AssertionError):
            wait_for(lambda: not self.leftovers(), 45)
        assert not (left := self.leftovers()), left
        for server in self.running():
            server.stop()
        assert not (left := self.leftovers()), left
