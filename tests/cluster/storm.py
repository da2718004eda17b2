"""Faults, each at a point in a fresh submission's life that a seed chooses."""

import contextlib
import itertools
import random
import re
import signal
import time
from collections import Counter

import psutil
from crowd import PATIENCE, SMALL_KINDS
from harness import is_gone

# What a server says about a submission as it gets there.
MILESTONES = {
    "inspected": "at commit",
    "converted": "onverted ",
    "template": "The convert stage took",
    "deploy": "The template stage took",
    "stress check": "The deploy stage took",
    "warmed up": "warm-up request took",
    "going live": "The stress check stage took",
    "scoring": "(The guard is|It shares the safety score)",
    "scored": "The safety score is",
}
REQUESTS = ["submit", "battle", "vote", "deactivate", "teardown", "ballot", "erase"]
# Longer than an upload's retries, so that its stage has to run again.
LONG_OUTAGE = 20


class Storm:
    def __init__(self, site, crowd, seed, postgres=None, proxy=None):
        self.site, self.crowd, self.postgres, self.proxy = site, crowd, postgres, proxy
        self.dice = random.Random(seed)
        self.counts = Counter()

    def rage(self, kills):
        """Every other fault comes once for each ten kills, or part of ten."""
        points = [*MILESTONES, *REQUESTS, "download", "start", "trial", "webhook"]
        points += ["upload"] if self.proxy else []
        self.dice.shuffle(points)
        plan = [
            (self.kill_server, each) for each in itertools.islice(itertools.cycle(points), kills)
        ]
        for turn in range(-(-kills // 10)):
            plan += [(self.kill_child, "worker"), (self.kill_child, "converter")]
            frozen = ["converter", "worker"][(turn + bool(self.postgres)) % 2]
            plan += [(self.freeze_child, frozen), (self.fill_disk, "model")]
            if self.postgres:
                plan += [(self.restart_postgres, ["SIGQUIT", "SIGINT"][turn % 2])]
            else:
                plan += [(self.fill_disk, "database")]
            if self.proxy:
                plan += [(self.cut_s3, LONG_OUTAGE if turn % 2 else 1)]
        self.dice.shuffle(plan)
        self.enter("absent")
        for fault, how in plan:
            print(f"{time.strftime('%T')} {fault.__name__}: {how}", flush=True)
            fault(how)
            self.counts[fault.__name__] += 1
            self.crowd.await_votes(3)

    def pause(self, longest=0.03):
        time.sleep(longest * self.dice.random() ** 2)

    def enter(self, kind, **repo_options):
        def acknowledged():
            model, repo = self.crowd.submit(kind, **repo_options)
            return model and (model, repo)

        return self.crowd.wait_for(acknowledged)

    def first_to_say(self, model, text):
        line = re.compile(f"{re.escape(model)}: .*{text}")
        deadline = time.monotonic() + PATIENCE
        while time.monotonic() < deadline:
            for server in self.site.servers:
                if line.search(server.output()):
                    return server
            time.sleep(0.003)
        raise AssertionError(f"no '{text}' for {model}:\n{self.site.servers[0].log(model)}")

    def reach(self, point):
        """Returns the server that is at this point."""
        if point in REQUESTS:
            trap = self.crowd.trap(point)
            self.crowd.begin(self.crowd.submit, self.dice.choice(SMALL_KINDS))
            server = trap.result(PATIENCE)
            self.pause(0.01)
        elif point == "trial":
            self.crowd.wait_for(self.crowd.team.start_trial)
            self.pause(1)
            server = self.dice.choice(self.site.servers)
        elif point == "webhook":
            server = self.hang_in_webhook()
        elif point == "download":
            server, _ = self.hang_in_download()
        elif point == "upload":
            self.proxy.hanging.clear()
            self.proxy.inject(f"{self.dice.choice(['part', 'complete'])} hang")
            self.enter("large")
            self.crowd.wait_for(self.proxy.hanging.is_set)
            # It may be busy with an earlier submission than the one that was entered for it.
            server = self.caller_of(self.proxy.server_port, self.proxy.hung_port)
        else:
            model, _ = self.enter(self.dice.choice(SMALL_KINDS))
            server = self.first_to_say(model, MILESTONES[point])
            self.pause()
        return server

    def reach_any(self):
        return self.reach(self.dice.choice([*MILESTONES, "submit", "vote"]))

    def hang_in_download(self):
        model, repo = self.enter(self.dice.choice(["public", "private"]), faults=["hang"])
        self.crowd.wait_for(lambda: not self.site.hub.repos[repo].faults)
        return self.first_to_say(model, MILESTONES["inspected"]), repo

    def hang_in_webhook(self):
        """Returns a server whose delivery the receiver has read, and will never answer."""
        receiver = self.crowd.team.receiver
        receiver.hang_next()
        self.enter(self.dice.choice(["absent", *SMALL_KINDS]))
        return self.caller_of(receiver.server_port, self.crowd.wait_for(lambda: receiver.hung_port))

    def caller_of(self, port, from_port):
        """Connections to different ports can come from the same one, so it takes both to tell."""
        for server in self.site.servers:
            for connection in psutil.Process(server.process.pid).net_connections():
                if connection.raddr and (connection.raddr.port, connection.laddr.port) == (
                    port,
                    from_port,
                ):
                    return server
        raise AssertionError(f"no server has a connection from port {from_port} to {port}")

    def kill_server(self, point):
        if point == "start":
            server = self.reach_any()
            server.url = None
            server.stop()
            self.site.bury(server)
            self.site.kill_while_starting(server, lambda: self.pause(0.1))
        else:
            server = self.reach(point)
            self.site.kill(server)
        server.start()

    def victim(self, role):
        if role == "converter":
            server, repo = self.hang_in_download()
            (child,) = self.site.children(server, f" convert {repo}")
            return child
        server, share = self.reach_any(), self.dice.random()
        workers = self.crowd.wait_for(lambda: self.site.children(server, "--supervised worker"))
        return workers[int(share * len(workers))]

    def kill_child(self, role):
        with contextlib.suppress(psutil.NoSuchProcess):
            self.victim(role).kill()

    def freeze_child(self, role):
        child = self.victim(role)
        with contextlib.suppress(psutil.NoSuchProcess):
            child.suspend()
        self.crowd.wait_for(lambda: is_gone(child))

    def restart_postgres(self, how):
        self.reach_any()
        with self.postgres.stopped(signal.Signals[how]):
            self.pause(4)

    def cut_s3(self, seconds):
        self.proxy.inject("part sever")
        self.enter("large")
        self.crowd.wait_for(self.proxy.severed.is_set)
        time.sleep(seconds)
        self.proxy.severed.clear()

    def fill_disk(self, what):
        crowd = self.crowd
        if what == "model":
            with self.site.disk_full_at(16 << 20):
                model, _ = self.enter("large")
                crowd.wait_for(lambda: crowd.statuses.get(model, "pending") != "pending")
            assert crowd.statuses[model] == "failed", f"{model} did not meet the full disk"
            return

        def refusals():
            return crowd.answers["battle", 507] + crowd.answers["vote", 507]

        self.reach_any()
        goal = refusals() + 5
        with self.site.disk_full_at(self.dice.randrange(1 << 16)):
            crowd.begin(crowd.submit, "public")
            crowd.wait_for(lambda: refusals() >= goal)
