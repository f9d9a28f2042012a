import pytest
from PIL import Image

from limner.runs import worker


@pytest.fixture
def scans(tmp_path, monkeypatch, astronaut):
    """Makes `scans/00.jpg` and so on in the current folder, no two in a row alike."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "scans").mkdir()

    def make(count):
        for number in range(count):
            pixels = astronaut[20:240, 90 + number % 40 :][:, :240]
            Image.fromarray(pixels).save(f"scans/{number:02}.jpg")

    return make


@pytest.fixture
def detect(cli):
    return lambda *arguments: cli("detect", "--model", "fast", *arguments)


@pytest.fixture
def no_processes(monkeypatch):
    """Workers run their jobs in this process, which saves starting one for each small run."""
    from limner.runs.task import detector_for, run_jobs

    def run(self, jobs):
        return run_jobs(jobs, detector_for(self._settings), self._settings)

    monkeypatch.setattr(worker.Worker, "run", run)
