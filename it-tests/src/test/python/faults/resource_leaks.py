"""Finds the files, threads, ports and processes that the tasks of a `local-cluster` have leaked."""

import re
import subprocess
from contextlib import suppress

import psutil

# The agent's threads, and those that Spark keeps beside a Python worker while it serves a task.
TASK_THREAD = re.compile(
    r'at org\.elementwise.*|^"(?:elementwise|Worker Monitor|stdout writer).*', re.MULTILINE
)
SPARK_FILE_NAME = re.compile(r"spark-|blockmgr-|artifacts-|warehouse|.*\.so\b")


def list_executors():
    descendants = psutil.Process().children(recursive=True)
    return _filter_processes(
        descendants, lambda process: "CoarseGrainedExecutorBackend" in " ".join(process.cmdline())
    )


def list_workers(directory):
    """Return the agent's Python workers and daemons whose TMPDIR is `directory`, including orphans."""
    marker_variables = {("ELEMENTWISE_WORKER", "1"), ("TMPDIR", str(directory))}
    return _filter_processes(
        psutil.process_iter(), lambda process: marker_variables <= process.environ().items()
    )


def find_leaks(directory):
    """Describe each leak. An executor may keep one idle worker that has only Spark's connection."""
    leaks = [f"the file {path}" for path in directory.iterdir() if not SPARK_FILE_NAME.match(path.name)]
    unexpected_processes = list_workers(directory)
    for executor in list_executors():
        dump = subprocess.run(["jcmd", str(executor.pid), "Thread.print"], capture_output=True, text=True)
        leaks += (
            TASK_THREAD.findall(dump.stdout) if dump.returncode == 0 else [f"no thread dump of {executor}"]
        )
        if _count_sockets(executor, psutil.CONN_LISTEN) > 1:
            leaks.append(f"a port besides the block manager's in {executor}")
        for daemon in _filter_processes(
            unexpected_processes, lambda process, pid=executor.pid: process.ppid() == pid
        ):
            idle_workers = _filter_processes(daemon.children(), _is_idle)
            unexpected_processes = [
                process for process in unexpected_processes if process not in (daemon, *idle_workers[:1])
            ]
    return leaks + [f"the process {process}" for process in unexpected_processes]


def _is_idle(worker):
    return worker.status() == psutil.STATUS_SLEEPING and len(worker.net_connections()) <= 1


def _count_sockets(process, status):
    return sum(connection.status == status for connection in process.net_connections())


def _filter_processes(processes, predicate):
    matches = []
    for process in processes:
        with suppress(psutil.Error):  # It has just ended, or is another user's.
            matches += [process] * predicate(process)
    return matches
