import socket
import threading
from concurrent.futures import CancelledError

import pytest

import minerisk
from minerisk.evaluation import executors
from minerisk.models.svm.lssvm import LSSVMClassifier

OPTIONS = {"target": "risk", "grades": "low,mid,high"}


@pytest.mark.parametrize("job", ["train", "compare"])
def test_ctrl_c_stops_a_fit_that_is_under_way(past_sites, monkeypatch, job):
    started, interrupted, cancelled = (threading.Event() for _ in range(3))
    fit = LSSVMClassifier.fit

    def paused_fit(self, X, y):
        started.set()
        interrupted.wait(60)
        try:
            return fit(self, X, y)
        except CancelledError:
            cancelled.set()
            raise

    def interrupt(*_):
        if started.is_set():
            raise KeyboardInterrupt

    monkeypatch.setattr(LSSVMClassifier, "fit", paused_fit)
    method = {"method" if job == "train" else "methods": "lssvm"}
    with pytest.raises(KeyboardInterrupt):
        getattr(minerisk, job)(past_sites, progress=interrupt, **method, **OPTIONS)
    interrupted.set()
    assert cancelled.wait(30)


@pytest.mark.slow
@pytest.mark.parametrize("method", ["lssvm", pytest.param("auto", marks=pytest.mark.slow)])
def test_the_number_of_cores_changes_nothing(past_sites, monkeypatch, method):
    files = []
    for cores in (1, 3):
        monkeypatch.setattr("minerisk.utils.parallel.usable_cores", lambda cores=cores: cores)
        files.append(minerisk.train(past_sites, method=method, **OPTIONS).to_bytes())
    assert files[0] == files[1]


@pytest.mark.slow
def test_a_cluster_that_loses_a_worker_gives_the_local_result(past_sites):
    distributed, psutil = map(pytest.importorskip, ("distributed", "psutil"))
    settings = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with (
        distributed.LocalCluster(n_workers=2, processes=True, **settings) as cluster,
        distributed.Client(cluster) as client,
    ):
        victim, process = next(iter(client.run(lambda: psutil.Process().pid).items()))
        killed = []

        def kill_once(_, done):
            if 0 < done < 1 and not killed and client.processing()[victim]:
                psutil.Process(process).kill()
                killed.append(done)

        address = cluster.scheduler_address
        remote = minerisk.train(past_sites, scheduler=address, progress=kill_once, **OPTIONS)
        race = minerisk.compare(past_sites, scheduler=address, methods="de-svm,lssvm", **OPTIONS)
    assert killed
    assert remote.to_bytes() == minerisk.train(past_sites, **OPTIONS).to_bytes()
    local = minerisk.compare(past_sites, methods="de-svm,lssvm", **OPTIONS)
    times = {"seconds": True, "splits": {"__all__": {"seconds"}}}
    for name, result in local.methods.items():
        assert race.methods[name].model_dump(exclude=times) == result.model_dump(exclude=times)


def test_a_scheduler_that_does_not_answer_is_the_users_to_fix(past_sites, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(executors, "CONNECT_SECONDS", 0.3)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        with pytest.raises(minerisk.InputError, match="No dask scheduler answers"):
            minerisk.train(past_sites, scheduler=address, **OPTIONS)
