"""The console's files, as the program serves them."""

import requests

from tests.support.program import ROOT

CONSOLE = ROOT / "console"
TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


def test_every_file_is_compiled_in(server):
    files = [file for suffix in TYPES for file in CONSOLE.glob(f"*/*{suffix}")]
    assert files
    for file in files:
        answer = requests.get(f"{server.url}/{file.relative_to(ROOT)}", timeout=30)
        assert answer.content == file.read_bytes(), f"is {file} in console/meson.build?"
        assert answer.headers["Content-Type"].startswith(TYPES[file.suffix])
    assert requests.get(server.url + "/console/app/absent.js", timeout=30).status_code == 404


def test_the_page_has_a_strict_policy_and_is_sent_only_if_it_changed(server):
    first = requests.get(server.url, timeout=30)
    again = requests.get(server.url, headers={"If-None-Match": first.headers["ETag"]}, timeout=30)

    assert first.content == (CONSOLE / "index.html").read_bytes()
    assert (again.status_code, again.content) == (304, b"")
    policy = dict(
        rule.split(" ", 1) for rule in first.headers["Content-Security-Policy"].split("; ")
    )
    assert policy.pop("require-trusted-types-for") == "'script'"
    assert policy["default-src"] == policy["frame-ancestors"] == "'none'"
    assert set(policy.values()) == {"'none'", "'self'"}
