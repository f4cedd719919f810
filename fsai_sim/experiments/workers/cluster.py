"""The same races on a Dask cluster, whose workers need the package but none of the user's files."""

import logging
import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from distributed import Client, KilledWorker, WorkerPlugin, as_completed, get_worker

from fsai_sim import __version__
from fsai_sim.experiments.sweep.rows import Outcome
from fsai_sim.experiments.workers.race_inputs import source_of_simulator
from fsai_sim.experiments.workers.race_processes import Raced, RaceProcesses
from fsai_sim.support.errors import InputError

_CONNECT_S = 10
_log = logging.getLogger(__name__)


class _WorkerSetup(WorkerPlugin):  # type: ignore[misc]
    """Set up on every worker, those that join later too."""

    def __init__(self, files: dict[str, bytes], timeout_s: int) -> None:
        self._files, self._timeout_s, self._version = files, timeout_s, __version__
        self._source = source_of_simulator()

    def setup(self, worker: Any) -> None:
        if self._version != __version__:
            raise InputError(f"a worker has fsai_sim {__version__}, and this is {self._version}")
        if self._source != source_of_simulator():
            raise InputError("a worker's fsai_sim has other code than this one; install the same")
        self._folder = Path(tempfile.mkdtemp(dir=worker.local_directory))
        for name, data in self._files.items():
            (self._folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self._folder / name).write_bytes(data)
        self.processes = RaceProcesses(self._timeout_s, self._folder)

    def teardown(self, worker: Any) -> None:
        self.processes.close()
        shutil.rmtree(self._folder)


def _race(config: bytes, plugin: str, with_files: bool) -> Raced:
    return get_worker().plugins[plugin].processes.race(config, with_files)


class Cluster:
    def __init__(self, client: Any, plugin: str) -> None:
        self._client, self._plugin = client, plugin

    def race(
        self, configs: dict[str, bytes], with_files: bool = False
    ) -> Iterator[tuple[str, Raced]]:
        futures = self._client.map(
            _race, list(configs.values()), plugin=self._plugin, with_files=with_files, pure=False
        )
        keys = dict(zip(futures, configs, strict=True))
        for future in as_completed(futures, loop=self._client.loop):
            if future.cancelled():
                raise OSError("lost the scheduler; run the same command to go on")
            try:
                yield keys[future], future.result()
            except KilledWorker:
                yield keys[future], Raced(Outcome("error", "every worker that ran it died"), None)


@contextmanager
def open_cluster(address: str, files: dict[str, bytes], timeout_s: int) -> Iterator[Cluster]:
    try:
        client = Client(address, timeout=_CONNECT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"--scheduler {address}: {error}") from None
    with client:
        plugin = f"fsai-sweep-{uuid.uuid4().hex}"
        if not client.nthreads():
            _log.warning("the cluster has no workers yet: waiting for some")
        try:
            client.register_plugin(_WorkerSetup(files, timeout_s), name=plugin)
            yield Cluster(client, plugin)
        except ModuleNotFoundError as error:
            raise InputError(f"install fsai_sim on the workers: {error}") from None
        finally:
            with suppress(OSError, ValueError):
                if client.status == "running":
                    client.unregister_worker_plugin(plugin)
