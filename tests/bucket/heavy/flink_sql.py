"""Runs in Flink's own venv: takes a JSON request from each line, and answers with a line of JSON.

["batch", SQL] gives the statement's rows. ["stream", SQL] does not wait for an INSERT, whose job
runs until ["cancel", null].
"""

import json
import os
import sys

from pyflink.common import Configuration
from pyflink.table import EnvironmentSettings, TableEnvironment

# These size Flink for a small machine and keep it on loopback. None concerns the catalog.
LOCAL = {
    "parallelism.default": "1",
    "table.exec.iceberg.infer-source-parallelism": "false",
    "restart-strategy.type": "none",
    "rest.bind-address": "127.0.0.1",
    "jobmanager.bind-host": "127.0.0.1",
    "taskmanager.bind-host": "127.0.0.1",
}


def table_environment(options: dict[str, str]) -> TableEnvironment:
    configuration = Configuration()
    for name, value in (LOCAL | options).items():
        configuration.set_string(name, value)
    settings = EnvironmentSettings.new_instance().with_configuration(configuration).build()
    return TableEnvironment.create(settings)


def main() -> None:
    # The JVM inherits standard output, and logs to it.
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    batch = table_environment({"execution.runtime-mode": "batch"})
    stream = table_environment({"execution.checkpointing.interval": "2s"})
    job = None
    for action, statement in map(json.loads, sys.stdin):
        rows = []
        if action == "batch":
            rows = [list(row) for row in batch.execute_sql(statement).collect()]
        elif action == "stream":
            job = stream.execute_sql(statement).get_job_client()
        else:
            job.cancel().result()
        print(json.dumps(rows), file=answers, flush=True)


if __name__ == "__main__":
    main()
