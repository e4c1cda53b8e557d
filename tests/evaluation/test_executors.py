import socket

import pytest

import minerisk
from minerisk.evaluation import executors

distributed = pytest.importorskip("distributed")
OPTIONS = {"target": "risk", "grades": "low,mid,high"}


def test_a_cluster_that_loses_a_worker_gives_the_local_result(past_sites):
    psutil = pytest.importorskip("psutil")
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
    for name, result in local.methods.items():
        assert race.methods[name].model_dump(exclude={"seconds"}) == result.model_dump(
            exclude={"seconds"}
        )


def test_a_scheduler_that_does_not_answer_is_the_users_to_fix(past_sites, monkeypatch):
    monkeypatch.setattr(executors, "CONNECT_SECONDS", 0.3)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        with pytest.raises(minerisk.InputError, match="No dask scheduler answers"):
            minerisk.train(past_sites, scheduler=address, **OPTIONS)
