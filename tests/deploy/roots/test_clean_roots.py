"""The image, the package and `meson install`, each in a Debian that has nothing else.

scripts/test-clean-root makes the base system. No container engine is needed.
"""

import configparser
import os
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.deploy.dockerfile import BUILD_STAGE, IMAGE, Stage
from tests.support.program import ROOT

FOLDER = Path(os.environ["TEST_ROOTS_DIR"])
ENV = {
    "PATH": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
    "DEBIAN_FRONTEND": "noninteractive",
    "AWS_EC2_METADATA_DISABLED": "true",
}

MAIN_JOB = """
{serve} &
for try in $(seq 600); do {ready} 2>/dev/null && break; sleep 0.1; done
kochab ingest {feed} --table engineering.slack_articles
kochab ingest {feed} --table engineering.slack_articles
{more}
kill $!
wait $!
"""


class Root:
    def __init__(self, name: str, origin: Path = FOLDER / "base") -> None:
        self.path = FOLDER / name
        shutil.rmtree(self.path, ignore_errors=True)
        subprocess.run(["cp", "-a", origin, self.path], check=True)

    def __truediv__(self, path) -> Path:
        return self.path / str(path).lstrip("/")

    def run(self, script: str, user="0:0", cwd="/", env=None, offline=False) -> str:
        """`offline` gives it a network of its own, with only loopback."""
        uid, gid = user.split(":")
        command = ["unshare", "--pid", "--kill-child", "--mount-proc", f"--root={self.path}"]
        command += [f"--wd={cwd}", f"--setuid={uid}", f"--setgid={gid}", "sh", "-ec", script]
        if offline:
            command[:0] = ["unshare", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
        done = subprocess.run(
            command,
            env=ENV | (env or {}),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stdout[-5000:] + done.stderr[-5000:]
        return done.stdout

    def do_main_job(self, serve, feed, ready="kochab ready", more="", **options) -> str:
        script = MAIN_JOB.format(serve=serve, feed=feed, ready=ready, more=more)
        printed = self.run(script, offline=True, **options)
        assert "6 read, 6 new" in printed and "6 read, 0 new, 6 already there" in printed
        return printed


def clone(folder: Path, *flags: str) -> Path:
    subprocess.run(["git", "clone", "--quiet", "--no-local", *flags, ROOT, folder], check=True)
    return folder


def build(stage: Stage, name: str, source: Path) -> Root:
    """Every COPY of a stage is from `source`: the build context, or the stage before."""
    root, cwd = Root(name), Path("/")
    for instruction, text in stage.steps:
        if instruction == "WORKDIR":
            cwd /= text
            (root / cwd).mkdir(parents=True, exist_ok=True)
        elif instruction == "RUN":
            root.run(text, cwd=cwd)
        elif instruction == "COPY":
            origin, target = text.split()[-2:]
            target = root / (cwd / target)
            target.parent.mkdir(parents=True, exist_ok=True)
            subprocess.run(["cp", "-aT", source / origin.lstrip("/"), target], check=True)
        else:
            assert instruction in ("ENV", "USER", "EXPOSE", "HEALTHCHECK", "ENTRYPOINT", "CMD")
    return root


@pytest.fixture(scope="module")
def build_stage(tmp_path_factory):
    context = clone(tmp_path_factory.mktemp("context"))
    for line in (context / ".dockerignore").read_text().split():
        subprocess.run(["rm", "-rf", "--", *context.glob(line)], check=True)
    return build(BUILD_STAGE, "build", context)


@pytest.fixture(scope="module")
def image(build_stage):
    return build(IMAGE, "image", build_stage.path)


AS_CONTAINER = {"user": IMAGE.last("USER"), "cwd": IMAGE.last("WORKDIR"), "env": IMAGE.env}
SERVE = shlex.join(IMAGE.command("ENTRYPOINT") + IMAGE.command("CMD"))


def test_the_image_serves_and_answers_its_own_health_check_and_polariss(image):
    printed = image.do_main_job(
        SERVE,
        "examples/feed.xml",
        ready=shlex.join(IMAGE.command("HEALTHCHECK")),
        more="curl --fail --silent http://localhost:8182/q/health; id -un",
        **AS_CONTAINER,
    )
    assert '"UP"' in printed and printed.endswith("kochab\n")
    assert not (image / "usr/bin/gcc").exists()


def test_the_image_does_not_ignore_polariss_configuration_file(image):
    folder = image / "deployments/config"
    folder.mkdir(parents=True)
    (folder / "application.properties").write_text("polaris.authorization.type=opa\n")
    printed = image.run(f"timeout 60 {SERVE} 2>&1 || echo exit $?", offline=True, **AS_CONTAINER)
    shutil.rmtree(folder)
    assert "application.properties" in printed and printed.endswith("exit 2\n")


def test_the_package_serves_as_its_unit_says_and_keeps_the_data_when_purged(build_stage):
    root = Root("package")
    shutil.copy(build_stage / "kochab.deb", root.path)
    root.run("apt-get update && apt-get install --yes --no-install-recommends /kochab.deb")
    for file in ("man/man1/kochab.1.gz", "bash-completion/completions/kochab"):
        assert (root / "usr/share" / file).is_file()
    assert (root / "etc/default/kochab").stat().st_mode & 0o777 == 0o600
    assert (root / "etc/systemd/system/multi-user.target.wants/kochab.service").is_symlink()

    # What systemd would do, less the sandbox.
    parser = configparser.ConfigParser(strict=False)
    parser.read(root / "lib/systemd/system/kochab.service")
    unit = parser["Service"]
    state = f"/var/lib/{unit['StateDirectory']}"
    root.run(f"install -d -o {unit['User']} -m {unit['StateDirectoryMode']} {state}")
    root.do_main_job(
        f"umask {unit['UMask']}; {unit['ExecStart']}",
        "/usr/share/kochab/examples/feed.xml",
        user=root.run(f"getent passwd {unit['User']} | cut -d: -f3,4").strip(),
        env=dict([unit["Environment"].split("=")]),
    )

    root.run("apt-get purge --yes kochab")
    assert not (root / "usr/bin/kochab").exists() and (root / state / "kochab.db").is_file()


def test_a_clone_installs_with_meson_and_runs_once_the_clone_is_gone():
    root = Root("clone")
    clone(root / "kochab.git", "--bare")
    root.run("""
        apt-get update && apt-get install --yes --no-install-recommends git
        git clone file:///kochab.git /src && cd /src
        scripts/install-packages build
        meson setup build && meson install -C build
        rm -r /src /kochab.git
    """)
    assert (root / "usr/local/share/man/man1/kochab.1").is_file()
    feed = "/usr/local/share/kochab/examples/feed.xml"
    root.do_main_job("kochab serve", feed, user="1000:1000", env={"HOME": "/tmp/home"})
