"""The environment is set before huggingface_hub or mlcroissant is imported, so no test can reach a real host."""

import atexit
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, settings
from loopback_hub import Hub
from loopback_s3 import confine

HUB = Hub()
SCRATCH = tempfile.mkdtemp(prefix="forcebody-meta-tests-")
atexit.register(shutil.rmtree, SCRATCH, ignore_errors=True)
for name in ("HUGGINGFACE_CO_STAGING", "HF_HUB_OFFLINE", "HF_HUB_CACHE", "HF_DATASETS_CACHE"):
    os.environ.pop(name, None)
os.environ |= {
    "HF_ENDPOINT": HUB.url,
    "HF_HOME": f"{SCRATCH}/hf",
    "HF_TOKEN": "hf_loopbackTokenThatMustNeverShow",
    "HF_HUB_DISABLE_XET": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_UPDATE_DOWNLOAD_COUNTS": "0",
    "CROISSANT_CACHE": f"{SCRATCH}/croissant",
    "FORCEBODY_META_CACHE": f"{SCRATCH}/cache",
    "FORCEBODY_META_DEBUG": "1",
    "NO_PROXY": "127.0.0.1",
    "OMP_NUM_THREADS": "1",
}
confine(SCRATCH)
settings.register_profile(
    "quick", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def loopback_only(monkeypatch):
    look_up = socket.getaddrinfo

    def guarded(host, *args, **kwargs):
        assert host in ("127.0.0.1", "localhost", None), f"a test tried to reach {host}"
        return look_up(host, *args, **kwargs)

    monkeypatch.setattr(socket, "getaddrinfo", guarded)


@pytest.fixture
def hub():
    HUB.reset()
    return HUB


@pytest.fixture
def cli(monkeypatch, capsys):
    from forcebody_meta.cli.main import main

    def run(*words):
        monkeypatch.setattr(sys, "argv", ["forcebody-meta", *map(str, words)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main()
        out, err = capsys.readouterr()
        return SimpleNamespace(status=stop.value.code, out=out, text=out + err)

    return run


@pytest.fixture(scope="session")
def built_demo(tmp_path_factory):
    from forcebody_meta.commands.demo import demo

    folder = tmp_path_factory.mktemp("built") / "demo"
    assert demo(folder).ok
    return folder


@pytest.fixture
def demo(built_demo, tmp_path):
    """A built copy of the demo release, free to damage."""
    return shutil.copytree(built_demo, tmp_path / "demo")


@pytest.fixture(scope="session")
def shared():
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("the reference material in ../shared is absent")
    return folder


@pytest.fixture(scope="session")
def standin(shared, tmp_path_factory):
    """Gives a fresh copy of ForceBody's synthetic stand-in, written with these flags."""
    made = {}

    def copy(*flags):
        if flags not in made:
            made[flags] = tmp_path_factory.mktemp("standin")
            subprocess.run([sys.executable, "-B", shared / "forcebody/standin.py", made[flags], *flags], check=True)
        return shutil.copytree(made[flags], tmp_path_factory.mktemp("copy") / "release")

    return copy
