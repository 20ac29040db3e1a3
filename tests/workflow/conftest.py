import fcntl
import os
import shutil
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from workflow.miniature import Project, call


@pytest.fixture(scope="session")
def common(tmp_path_factory):
    """A folder that all of pytest's workers share."""
    own = tmp_path_factory.getbasetemp()
    folder = (own.parent if "PYTEST_XDIST_WORKER" in os.environ else own) / "workflow"
    folder.mkdir(exist_ok=True)
    return folder


@pytest.fixture(autouse=True)
def environment(common, monkeypatch):
    monkeypatch.setenv("GWCENSUS_CACHE", str(common / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("SNAKEMAKE_PROFILE", raising=False)


@contextmanager
def serving(folder, requests=None):
    """Serve a folder. A list of `requests` gets the method and the path of each."""

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            if requests is not None:
                requests.append((self.command, self.path))

    handler = partial(Handler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@pytest.fixture
def server(tmp_path):
    """The address at which `tmp_path` is served."""
    with serving(tmp_path) as host:
        yield f"http://{host}"


@pytest.fixture
def finished(common, environment):
    """One whole run, made once and never to be changed. Its sampling had two MPI ranks."""
    project, output = Project(common / "finished"), common / "output.txt"
    with (common / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not project.folder.exists():
            with serving(common) as host:
                Project.create(project.folder, common, f"http://reader:secret@{host}")
                project.use_own_model()
                output.write_text(project.run("--cores", "2"))
    assert output.exists(), "the shared run failed; see the first test that asked for it"
    return project


@pytest.fixture
def project(finished, tmp_path):
    """A copy of the finished run, with new time stamps."""
    call("cp", "-r", finished.folder, tmp_path / "a copy")
    return Project(tmp_path / "a copy")


@pytest.fixture
def unstarted(finished, tmp_path):
    """The finished run's configuration alone."""
    shutil.copytree(finished.folder / "config", tmp_path / "new/config")
    return Project(tmp_path / "new")
