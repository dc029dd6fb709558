import re
import shlex

from tests.care.calls import drop, loaded
from tests.support.program import ROOT


def test_the_commands_in_the_manual_run(server, api, catalog):
    catalog.create_namespace("news")
    for name in ("items", "old"):
        loaded(catalog, "news", [1], name=name)
    drop(api, "news", "old")

    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/care.md").read_text(), re.DOTALL)
    for line in "".join(blocks).splitlines():
        assert server.cli(*shlex.split(line, comments=True)[1:]).stdout
    assert catalog.list_tables("news") == [("news", "items"), ("news", "restored")]
