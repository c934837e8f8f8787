"""The real Nextflow engines that `make test` installs."""

import csv
import os
import sys
from dataclasses import dataclass, field
from pathlib import Path

import pytest
from support.commands import ROOT, execute

# The last is how current releases behave by default.
ENGINES = {
    "24.10": ("24.10.0", {}),
    "25.04": ("25.04.4", {}),
    "strict": ("25.04.4", {"NXF_SYNTAX_PARSER": "v2", "NXF_DISABLE_PARAMS_TYPE_DETECTION": "true"}),
}


@dataclass
class Nextflow:
    """Launches the workflow from `folder`, outside the checkout."""

    folder: Path
    engine: str = "strict"
    project: Path = ROOT
    outdir: str = "results"
    variables: dict = field(default_factory=dict)

    @property
    def results(self):
        return self.folder / self.outdir

    @property
    def launcher(self):
        path = ROOT / ".tools" / f"nextflow-{ENGINES[self.engine][0]}" / "nextflow"
        if not path.exists():
            pytest.skip(f"{path} is not installed; `make test` installs it")
        return path

    @property
    def environment(self):
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        quiet = {"NXF_OFFLINE": "true", "NXF_ANSI_LOG": "false", "NXF_HOME": str(self.folder / "home")}
        # A cloud profile would otherwise download its plugin just to be printed.
        quiet["NXF_PLUGINS_DEFAULT"] = "false"
        return os.environ | {"PATH": path} | quiet | ENGINES[self.engine][1] | self.variables

    def call(self, *arguments, code=0):
        done = execute(self.launcher, *arguments, code=code, cwd=self.folder, env=self.environment)
        return done.stdout + done.stderr

    def run(self, *arguments, code=0):
        return self.call("run", self.project, *arguments, code=code)

    def config(self, text):
        """Arguments that add `text` to the configuration."""
        (self.folder / "extra.config").write_text(text)
        return ["-c", self.folder / "extra.config"]

    def tasks(self):
        """Rows of the latest run's trace, each with its `process`."""
        with max((self.results / "pipeline_info").glob("trace_*.tsv")).open() as trace:
            rows = list(csv.DictReader(trace, delimiter="\t"))
        return [row | {"process": row["name"].split(" ")[0].split(":")[-1]} for row in rows]

    def rerun(self):
        """The processes that the latest run did not take from the cache."""
        return {task["process"] for task in self.tasks() if task["status"] != "CACHED"}

    def task_file(self, process, name):
        """The text of a file in the folder of one of a process's tasks."""
        task = next(task for task in self.tasks() if task["process"] == process)
        (folder,) = (self.folder / "work").glob(f"{task['hash']}*")
        return (folder / name).read_text()
