"""Usage: make_manual_page.py PROGRAM

Prints the manual page kochab(1), with every command and flag that the program's help lists.
"""

import os
import re
import subprocess
import sys
from collections.abc import Iterator

HEAD = r""".TH KOCHAB 1 "" "{version}" "User Commands"
.SH NAME
kochab \- an Apache Iceberg REST catalog
.SH SYNOPSIS
.B kochab
.I COMMAND
.RI [ OPTION ...]
.SH DESCRIPTION
.B kochab serve
runs a catalog of Apache Iceberg tables, with the URLs, roles and tokens of Apache Polaris.
It keeps its state in SQLite or PostgreSQL, and tables on local files or S3.
Most other commands are its clients. Given no
.BR \-\-uri ,
they act as root on the server that the data directory belongs to.
.SH COMMANDS"""

TAIL = r""".SH ENVIRONMENT
.TP
.BI KOCHAB_ FLAG
Each flag is also a variable: \fB\-\-data\-dir\fR is \fBKOCHAB_DATA_DIR\fR. The flag wins.
The values of a repeatable flag are parted by commas.
.TP
.B POLARIS_BOOTSTRAP_CREDENTIALS
Root's client id and secret at the first start, as \fIrealm\fB,\fIid\fB,\fIsecret\fR.
Without it they are generated into the data directory.
.TP
.BR AWS_ACCESS_KEY_ID ", " AWS_SECRET_ACCESS_KEY
The server's own keys for S3.
.SH FILES
.TP
.I ~/.local/share/kochab
The data directory, unless \fB\-\-data\-dir\fR or \fBXDG_DATA_HOME\fR is set.
.TP
.IR /etc/default/kochab ", " /var/lib/kochab
The settings and the data directory of the Debian package's service.
.SH EXIT STATUS
0 when done, 1 after a failure, 2 for wrong usage or a wrong setting.
.SH SEE ALSO
The full manual is in the source's \fIdocs\fR folder, which the Debian package installs in
.IR /usr/share/doc/kochab ."""


def output(*command: str) -> str:
    env = os.environ | {"LC_ALL": "C.UTF-8"}
    return subprocess.check_output(command, env=env, encoding="utf-8").replace("\u2026", "...")


def roff(text: str) -> str:
    return r"\&" + text.replace("\\", r"\e").replace("-", r"\-").replace("'", r"\(aq")


def describe_options(help_text: str) -> Iterator[str]:
    """Reads GLib's layout: a usage line, a summary, then groups of options."""
    usage, summary = help_text.split("\n\n")[:2]
    yield f".B {roff(usage.splitlines()[1].strip())}\n.PP\n{roff(summary)}"
    for flag, value, meaning in re.findall(r"^  (--[\w-]+)(=\S+)? +(.*)", help_text, re.MULTILINE):
        yield f".TP\n\\fB{roff(flag)}\\fI{roff(value)}\\fR\n{roff(meaning)}"


def describe(program: str, *words: str) -> Iterator[str]:
    help_text = output(program, *words, "--help")
    listed = re.search(r"^(?:Commands|Verbs):\n((?:  .*\n)*)", help_text, re.MULTILINE)
    if listed:
        for line in listed[1].splitlines():
            yield from describe(program, *words, line.split()[0])
    else:
        yield f".SS {roff(' '.join(words))}"
        yield from describe_options(help_text)


def main(program: str) -> None:
    version = output(program, "--version").strip()
    print(HEAD.format(version=version), *describe(program), TAIL, sep="\n")


if __name__ == "__main__":
    main(os.path.abspath(sys.argv[1]))
