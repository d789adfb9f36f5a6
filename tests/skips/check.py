#!/usr/bin/env python3
"""Fails if a test skipped for a reason that is not in allowed.txt.

usage: check.py PRESET RESULTS.xml, where the results are from `ctest --output-junit`
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

# As GoogleTest says it, and as the scripts do. One test of CTest's may hold several.
REASON = re.compile(r"(?:: Skipped\n|^skipped: )(.*)", re.MULTILINE)


def skips(results: str) -> Iterator[str]:
    for test in ElementTree.parse(results).iter("testcase"):
        reasons = REASON.findall(test.findtext("system-out") or "")
        if not reasons and test.get("status") not in ("run", "fail"):
            reasons = ["it gave no reason"]
        for reason in reasons:
            yield f"{test.get('name')}: {reason}"


def main(preset: str, results: str) -> int:
    lines = Path(__file__).with_name("allowed.txt").read_text().splitlines()
    allowed = [re.compile(line) for line in lines if line and not line.startswith("#")]
    forbidden = [skip for skip in skips(results)
                 if not any(rule.search(f"{preset} {skip}") for rule in allowed)]
    for skip in forbidden:
        print(f"This may not skip in CI: {skip}")
    return 1 if forbidden else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
