"""Adds up JUnit reports and prints "N passed, N failed". A skipped test counts as failed."""

import sys
from pathlib import Path
from xml.etree import ElementTree


def main(reports: list[str]) -> int:
    passed = failed = 0
    for report in map(Path, reports):
        cases = list(ElementTree.parse(report).iter("testcase")) if report.exists() else []
        if not cases:
            print(f"{report} reports no test")
            failed += 1
        for case in cases:
            if any(child.tag in ("failure", "error", "skipped") for child in case):
                failed += 1
            else:
                passed += 1
    print(f"{passed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
