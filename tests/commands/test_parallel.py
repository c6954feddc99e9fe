import os
import signal
import tempfile

import numpy as np
import pytest
from distributed import LocalCluster
from helpers import make, npz, rebuild, snapshot

from forcebody_meta import CannotRun, check
from forcebody_meta.core.workers import executor
from forcebody_meta.data.scan import cache, scanner
from forcebody_meta.storage.local import LocalStore


def test_outputs_are_the_same_however_the_scan_runs(tmp_path, monkeypatch):
    monkeypatch.setattr(scanner, "_WORTH_A_POOL", 0)
    monkeypatch.setattr(scanner, "_BATCH_COST", 1)
    files = {f"x/{n}.npz": npz(v=np.arange(n), **({"w": 1.0} if n % 3 else {})) for n in range(300)}
    outputs = make(tmp_path, "", files, jobs=1, cache=False).written
    assert "croissant.json" in outputs
    expected = snapshot(tmp_path)

    def built_again(**options):
        for name in outputs:
            (tmp_path / name).unlink()
        assert rebuild(tmp_path, **options).written == outputs
        return snapshot(tmp_path)

    monkeypatch.setattr(cache, "_SETTLED_NANOSECONDS", 0)  # or what was written just now is not cached
    assert built_again(jobs=3) == expected
    assert built_again(progress=lambda *_: 1 / 0) == expected  # warm, so there is no progress to report

    cluster = LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with cluster, cluster.get_client() as client:
        victims, steps = [next(iter(client.run(os.getpid).values()))], []

        def kill_a_worker(task, done, total):
            if victims:
                os.kill(victims.pop(), signal.SIGKILL)
            steps.append(task)

        assert built_again(cache=False, scheduler=cluster.scheduler_address, progress=kill_a_worker) == expected
    assert steps.count(steps[0]) > 2  # so the worker died before the last results had come


def test_ctrl_c_leaves_no_scratch_files_of_the_workers():
    with pytest.raises(KeyboardInterrupt), executor(2) as pool:
        scratch = pool.submit(tempfile.mkdtemp).result()
        assert os.path.isdir(scratch)
        raise KeyboardInterrupt
    assert not os.path.exists(scratch)


def test_a_cluster_that_cannot_do_the_work_is_refused(tmp_path, monkeypatch):
    assert make(tmp_path).ok
    monkeypatch.setenv("FORCEBODY_META_TIMEOUT", "0.2")
    options = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": None}
    with LocalCluster(n_workers=0, threads_per_worker=1, processes=False, **options) as cluster:
        with pytest.raises(CannotRun, match="has no workers"):
            check(tmp_path, scheduler=cluster.scheduler_address)
        cluster.scale(1)
        cluster.wait_for_workers(1)
        monkeypatch.setattr(LocalStore, "shared_folder", str(tmp_path / "not mounted"))
        with pytest.raises(CannotRun, match="has no folder .*not mounted"):
            check(tmp_path, scheduler=cluster.scheduler_address)
