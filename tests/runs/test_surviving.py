"""Real processes, really killed."""

import json
import os
import random
import resource
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from limner.runs import worker

OUT = Path("out.jsonl")
COMMAND = [sys.executable, "-m", "limner", "detect", "scans", "--model", "fast", "-o", OUT]

# A worker that dies on `poison.jpg` every time, and on `unlucky.jpg` the first time.
FRAGILE = """
import os, pathlib
from limner.runs import serve, task
measure = task.measure
def fragile(job, *rest):
    if "unlucky" in job.image and not os.path.exists("died"):
        pathlib.Path("died").touch()
        os.kill(os.getpid(), 9)
    if "poison" in job.image:
        os.kill(os.getpid(), 9)
    return measure(job, *rest)
task.measure = fragile
serve.serve()
"""


def lines_written():
    return OUT.read_bytes().count(b"\n") if OUT.exists() else 0


def start_and_wait(command, lines):
    """Start a run, and return once its file has that many lines."""
    # Tests that a shell runs in the background inherit an ignored Ctrl-C.
    process = subprocess.Popen(
        command,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while lines_written() < lines:
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.002)
    return process


def descendants(pid):
    children = []
    with suppress(OSError):  # threads and processes come and go
        for path in Path(f"/proc/{pid}/task").glob("*/children"):
            children += map(int, path.read_text().split())
    return [pid for child in children for pid in (child, *descendants(child))]


def is_reader(pid):
    with suppress(OSError):
        return worker.COMMAND[-1].encode() in Path(f"/proc/{pid}/cmdline").read_bytes()


def test_the_number_of_workers_changes_nothing(scans, detect):
    scans(30)
    Path("scans/07.jpg").write_bytes(b"")
    one, three = (detect("scans", "--workers", workers)[:2] for workers in (1, 3))
    assert one == three
    assert one[1].splitlines()[3] + "\n" == detect("scans/03.jpg")[1]


def test_an_image_that_kills_its_worker_is_recorded(scans, detect, monkeypatch):
    scans(6)
    Path("scans/01.jpg").rename("scans/01 poison.jpg")
    Path("scans/03.jpg").rename("scans/03 unlucky.jpg")
    monkeypatch.setattr(worker, "COMMAND", (sys.executable, "-c", FRAGILE))
    status, out, _ = detect("scans", "--workers", 1)
    errors = [json.loads(line).get("error") for line in out.splitlines()]
    assert (status, Path("died").exists()) == (1, True)
    assert "crashed its worker" in errors.pop(1)
    assert errors == [None] * 5


def test_workers_that_cannot_start_end_the_run(scans, detect, monkeypatch):
    scans(2)
    monkeypatch.setattr(worker, "COMMAND", (sys.executable, "-c", "raise SystemExit(7)"))
    assert detect("scans") == (1, "", "limner: a worker process could not start (exit status 7)\n")


def test_kills_ctrl_c_and_a_full_disk_lose_nothing(scans, detect):
    scans(300)
    command, rng = [*COMMAND, "--workers", "1"], random.Random(0)

    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))

    full = subprocess.run(command, capture_output=True, text=True, preexec_fn=small_disk)
    assert (full.returncode, full.stderr.count("\n")) == (1, 1)
    assert 0 < lines_written() < 300

    for sign in (signal.SIGKILL, signal.SIGKILL, signal.SIGINT):
        process = start_and_wait(command, lines_written() + rng.randint(1, 20))
        workers = descendants(process.pid)
        process.send_signal(sign)
        # The workers share the pipe, so this returns only when they have gone too.
        _, message = process.communicate(timeout=30)
        assert workers
        assert "Traceback" not in message
    assert (process.returncode, message.startswith("Stopped after")) == (130, True)

    kept = lines_written()
    summary = detect("scans", "-o", OUT)[2]
    assert kept <= int(summary.split(", ")[1].split()[0]) < 300
    assert OUT.read_text() == detect("scans")[1]


def test_ray_gives_the_same_results_though_a_worker_is_lost(scans, detect, monkeypatch):
    scans(40)
    Path("scans/07.jpg").write_bytes(b"")
    monkeypatch.delenv("RAY_ADDRESS", raising=False)
    command = [*COMMAND, "--engine", "ray", "--workers", "1"]
    process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
    # A Ray worker that has just started its reader is in the middle of the first task.
    while not (readers := list(filter(is_reader, descendants(process.pid)))):
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.05)
    ray_worker = int(Path(f"/proc/{readers[0]}/stat").read_text().rpartition(")")[2].split()[1])
    assert ray_worker in descendants(process.pid)
    os.kill(ray_worker, signal.SIGKILL)
    assert lines_written() < 40

    _, message = process.communicate(timeout=240)
    assert (process.returncode, "1 failed" in message) == (1, True), message
    assert OUT.read_text() == detect("scans")[1]


def test_ray_is_kept_from_asking_the_clouds_where_it_runs(monkeypatch):
    from ray._common.usage import usage_lib as usage

    from limner.runs.ray_engine import OWN_CLUSTER

    attempts = []

    def refuse(*arguments, **_):
        attempts.append(arguments)
        raise OSError

    monkeypatch.setattr("socket.getaddrinfo", refuse)
    monkeypatch.setattr("socket.socket.connect", refuse)
    for name, value in OWN_CLUSTER.items():
        monkeypatch.setenv(name, value)
    assert (usage.get_cloud_from_metadata_requests(), attempts) == ("unknown", [])
