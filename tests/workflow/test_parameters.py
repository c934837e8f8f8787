import inspect
import json
import re
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
import typer
from scripts.write_schema import run_properties
from support.commands import ROOT

import armscan
from armscan.cli import app

SCHEMA = json.loads((ROOT / "nextflow_schema.json").read_text())
RULES = {name: rule for group in SCHEMA["$defs"].values() for name, rule in group["properties"].items()}
ONLY_NEXTFLOW = {"input", "demo", "ingestChunk", "container", "queue", "help", "infoSuffix", "disk", "split"}
ONLY_NEXTFLOW |= SCHEMA["$defs"]["experiments"]["properties"].keys()
STUB = ["-stub", "--only", "inversions"]


def flag(name):
    return "--" + re.sub("([A-Z])", r"-\1", name).lower()


def test_the_config_has_the_schemas_parameters_and_defaults():
    config = (ROOT / "nextflow.config").read_text()
    written = dict(re.findall(r"(?m)^params\.(\w+) = (?:.* : )?(.*)", config))
    read = re.findall(r"params\.(\w+)\b(?! = |\()", config + (ROOT / "conf" / "resources.config").read_text())
    assert written.keys() == set(read) <= RULES.keys()
    for name in written.keys() - {"infoSuffix"}:
        assert json.loads(written[name].replace("'", '"')) == RULES[name].get("default"), name
    assert f"version = '{armscan.__version__}'" in config


def test_the_command_and_the_function_have_the_schemas_parameters_defaults_and_choices():
    assert SCHEMA["$defs"]["run"]["properties"] == run_properties(), "Run make schema."
    command = typer.main.get_command(app).commands["run"]
    options = {
        option.opts[0]: option for option in command.params if option.name not in ("inputs", "workdir")
    }
    shared = {flag(name): rule for name, rule in RULES.items() if name not in ONLY_NEXTFLOW}
    assert options.keys() == shared.keys()
    function = inspect.signature(armscan.run).parameters
    assert function.keys() == {option.name for option in command.params}
    for name, option in options.items():
        assert str(option.default or None) == str(shared[name].get("default") or None), name
        assert list(option.type_descriptor.choices or ()) == shared[name].get("enum", []), name
        assert name == "--outdir" or function[option.name].default == option.default, name


def test_help_lists_every_parameter_and_writes_no_results(nextflow):
    shown = nextflow.run("--help")
    assert all(f"  {flag(name)} " in shown for name, rule in RULES.items() if not rule.get("hidden"))
    assert not nextflow.results.exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Give --input"),
        (["--genetic_mop", "a"], "Did you mean --genetic-map?"),
        (["--demo", "--max_memory", "4GB"], "Unknown parameter --max_memory"),
        (["--input", "a.vcf", "b.vcf"], "Quote a glob"),
        (["--input", "none*.vcf"], "no file matches"),
        (["--demo", "--region", "a:1-2", "--region", "b:1-2"], "--region is given twice"),
        (["--demo", "--fdr", "5"], "Give a number above 0 up to 1"),
        (["--demo", "--threads", "all"], "Give a whole number from 1"),
        (["--demo", "--only", "both"], "one of: sweeps, inversions"),
        (["--demo", "--samples"], "--samples needs one value"),
        (["--input", "a$HOME.vcf"], "cannot safely hand"),
    ],
)
def test_a_mistake_is_refused_before_any_task(nextflow, arguments, message):
    (nextflow.folder / "a$HOME.vcf").touch()
    shown = nextflow.run(*arguments, code=1)
    assert message in shown
    assert "Submitted" not in shown


def test_a_params_file_and_a_glob(nextflow):
    for name in ("b.vcf.gz", "a.vcf.gz", "a.vcf.gz.tbi"):
        (nextflow.folder / name).touch()
    given = {"input": "*.vcf.gz*", "region": ["2L:1,000-2,000", "3:5-600", "4:7-8"], "seed": 7}
    (nextflow.folder / "given.json").write_text(json.dumps(given))
    nextflow.run(*STUB, "-params-file", "given.json")
    assert re.findall(r"input\d/(\S+)", nextflow.task_file("INGEST", ".command.run"))[-2:] == [
        "a.vcf.gz",
        "b.vcf.gz",
    ]
    (recorded,) = (nextflow.results / "pipeline_info").glob("parameters_*.json")
    assert json.loads(recorded.read_text()).items() >= given.items()


def test_a_spreadsheets_samplesheet_with_local_and_remote_files(nextflow, demo):
    sheets = nextflow.folder / "my sheets"
    sheets.mkdir()
    shutil.copy(demo / "cohort.vcf.gz", sheets / "part, one.vcf.gz")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=demo)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        site = f"http://127.0.0.1:{server.server_port}"
        rows = ["note,VCF", 'first,"part, one.vcf.gz"', ",", f"second,{site}/cohort.vcf.gz", ""]
        (sheets / "files.csv").write_text("\r\n".join(rows), encoding="utf-8-sig")
        nextflow.run(*STUB, "--input", sheets / "files.csv", "--samples", f"{site}/samples.tsv?token=secret")
        server.shutdown()
    staged = {file.name: file.read_bytes() for file in nextflow.folder.glob("work/*/*/input*/*")}
    assert staged == dict.fromkeys(
        ["part, one.vcf.gz", "cohort.vcf.gz"], (demo / "cohort.vcf.gz").read_bytes()
    )
    assert not any("token=" in file.read_text() for file in nextflow.results.glob("pipeline_info/*"))
