"""The package's own files. tests/deploy/roots builds and installs it."""

import re
import subprocess

import pytest

from tests.support.program import BUILD, KOCHAB, ROOT, environment, kochab


def output(*command, **options) -> str:
    done = subprocess.run(command, env=environment(), capture_output=True, text=True, **options)
    assert (done.returncode, done.stderr) == (0, ""), done.stdout
    return done.stdout


def test_the_package_has_the_programs_version_and_libraries():
    version = kochab("--version").stdout.split()[1]
    assert (ROOT / "debian/changelog").read_text().startswith(f"kochab ({version})")

    packages = re.findall(r"^build (\S+-dev)$", (ROOT / "scripts/packages").read_text(), re.M)
    control = re.findall(r"^ (\S+-dev),$", (ROOT / "debian/control").read_text(), re.M)
    assert set(packages) == {"libc6-dev", *control}


def test_systemd_accepts_the_unit_and_finds_it_well_confined(tmp_path):
    unit = tmp_path / "kochab.service"
    unit.write_text((ROOT / "debian" / unit.name).read_text().replace("/usr/bin", str(BUILD)))
    output("systemd-analyze", "verify", "--man=no", unit)
    output("systemd-analyze", "security", "--offline=true", "--threshold=20", unit)
    assert not re.search("^(RestrictSUIDSGID|DynamicUser)", unit.read_text(), re.M)


def complete(*words: str, cwd=None) -> list[str]:
    script = """
        source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
        _kochab "$1" "${COMP_WORDS[-1]}"; echo "${COMPREPLY[*]}"
    """
    command = ["bash", "-c", script, ROOT / "deploy/completion.bash", KOCHAB, *words]
    return output(*command, cwd=cwd).split()


@pytest.mark.parametrize(
    ("words", "choices"),
    [
        (["ser"], ["serve"]),
        (["serve", "--realm", "A", "--tls-"], ["--tls-cert", "--tls-key"]),
        (["table", "roll"], ["rollback"]),
        (["table", "rollback", "a.b", "--js"], ["--json"]),
        (["ingest", ""], []),
    ],
)
def test_bash_completes_commands_verbs_and_flags(words, choices):
    assert complete(*words) == choices


def test_the_manual_page_has_every_command_with_its_flags():
    page = output("groff", "-man", "-ww", "-Tascii", "-P-cbou", BUILD / "deploy/kochab.1")
    sections = dict(re.findall(r"^   (\w[\w ]*)\n((?: {7}.*\n|\n)*)", page, re.M))
    assert {title.split()[0] for title in sections} == set(complete(""))
    for title in ("serve", "ingest", "table rollback"):
        flags = re.findall(r"^  (--[\w-]+)", kochab(*title.split(), "--help").stdout, re.M)
        assert flags and all(flag in sections[title] for flag in flags)
