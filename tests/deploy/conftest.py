"""A private Docker engine, the images and a one-node Slurm cluster, each stopped after the tests."""

import os
import re
import shutil
import socket
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
from support.commands import ROOT, execute, wait_until

# Kept between runs, so that a rebuild reuses the layers that have not changed.
DOCKER_DATA = Path(os.environ.get("ARMSCAN_TEST_DOCKER_DATA", ROOT / ".tools" / "docker"))
CERTIFICATES = "etc/ssl/certs/ca-certificates.crt"


@contextmanager
def daemon(folder, *command, env=None):
    with (folder / f"{command[0]}.log").open("w") as log:
        process = subprocess.Popen(command, stdout=log, stderr=log, env=env)
    try:
        yield
    finally:
        process.terminate()
        process.wait(60)


def output_of(*command, env):
    return subprocess.run(command, capture_output=True, text=True, check=False, env=env).stdout.strip()


@pytest.fixture(scope="session")
def sockets():
    """A folder whose path is short enough for a socket."""
    if os.geteuid() != 0:
        pytest.fail("Only root can start the Docker and Slurm daemons that these tests use.")
    with tempfile.TemporaryDirectory(prefix="armscan-") as folder:
        yield Path(folder)
        # dockerd leaves this mounted after a build on the host's network.
        namespace = Path(folder, "run", "netns", "default")
        if os.path.ismount(namespace):
            execute("umount", namespace)


@pytest.fixture(scope="session")
def docker(sockets):
    """The variable that names an engine which holds the CPU image."""
    variables = {"DOCKER_HOST": f"unix://{sockets}/docker.sock"}
    environment = os.environ | variables
    private = [f"--data-root={DOCKER_DATA}", f"--exec-root={sockets}/run", f"--pidfile={sockets}/docker.pid"]
    no_network = ["--bridge=none", "--iptables=false", "--ip-forward=false"]
    with daemon(sockets, "dockerd", f"--host={variables['DOCKER_HOST']}", *private, *no_network):
        wait_until(lambda: output_of("docker", "ps", env=environment), "dockerd")
        if not output_of("docker", "images", "--quiet", "armscan-test-builder", env=environment):
            make_base_images(environment)
        bases = "--network=host --build-arg BUILDER=armscan-test-builder --build-arg BASE=armscan-test-base"
        execute("make", "image", f"BUILD_ARGS={bases}", f"SIF={sockets}/cpu.sif", cwd=ROOT, env=environment)
        execute("docker", "image", "prune", "--force", env=environment)
        yield variables


def make_base_images(environment):
    """Stand-ins for the default bases, from this machine's own Debian mirror, so that nothing is pulled."""
    sources = execute("apt-get", "indextargets", "--format", "$(REPO_URI)", "Origin: Debian", "Label: Debian")
    with tempfile.TemporaryDirectory() as folder:
        root, archive = Path(folder, "root"), Path(folder, "root.tar")

        def import_as(name, *changes):
            execute("tar", "-C", root, "-cf", archive, ".")
            execute("docker", "import", *changes, archive, name, env=environment)

        execute("debootstrap", "--variant=minbase", "bookworm", root, sources.stdout.split()[0])
        for package in root.glob("var/cache/apt/archives/*.deb"):
            package.unlink()
        import_as("armscan-test-base")
        shutil.copy(shutil.which("micromamba"), root / "usr/local/bin")
        (root / CERTIFICATES).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(f"/{CERTIFICATES}", root / CERTIFICATES)
        import_as("armscan-test-builder", "--change", f"ENV SSL_CERT_FILE=/{CERTIFICATES}")


@pytest.fixture(scope="session")
def sif(docker, sockets):
    return sockets / "cpu.sif"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@pytest.fixture(scope="session")
def slurm(sockets):
    """The variable that names a cluster of this machine alone, on loopback."""
    folder = sockets / "slurm"
    folder.mkdir()
    (folder / "munge.key").touch(0o600)
    (folder / "munge.key").write_bytes(os.urandom(128))
    host = socket.gethostname().split(".")[0]
    hardware = re.search(r"CPUs=.*RealMemory=\d+", execute("slurmd", "-C").stdout)[0]
    (folder / "slurm.conf").write_text(f"""
ClusterName=armscan
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={free_port()}
SlurmdPort={free_port()}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket={folder}/munge.sock
SlurmUser=root
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=batch_sched_delay=0
NodeName={host} NodeAddr=127.0.0.1 {hardware}
PartitionName=tests Nodes={host} State=UP
""")
    variables = {"SLURM_CONF": str(folder / "slurm.conf")}
    environment = os.environ | variables
    files = [f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "seed")]
    with ExitStack() as daemons:
        munge = ["munged", "--foreground", "--force", f"--socket={folder}/munge.sock", *files]
        daemons.enter_context(daemon(folder, *munge))
        wait_until((folder / "munge.sock").exists, "munged")
        for name in ("slurmctld", "slurmd"):
            daemons.enter_context(daemon(folder, name, "-D", env=environment))
        wait_until(lambda: output_of("sinfo", "-h", "-o", "%t", env=environment) == "idle", "an idle node")
        yield variables
