"""No regular expression in the product takes more than linear time."""

import re
import subprocess
import sys

import pytest

from yanshi_testkit.pattern_fuzzing import WALKS, slow_text


@pytest.mark.parametrize("walks", [WALKS, pytest.param(10 * WALKS, marks=pytest.mark.thorough)])
@pytest.mark.timeout(600)
def test_no_pattern_is_worse_than_linear(walks):
    command = [sys.executable, "-m", "yanshi_testkit.pattern_fuzzing", str(walks)]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)

    assert done.returncode == 0, done.stdout + done.stderr
    assert int(done.stdout.split()[2]) > 300, "The search for patterns has lost most of them."


@pytest.mark.parametrize(
    ("pattern", "method", "is_slow"),
    [
        (r"^(?:好的?|行|可以|没问题|当然(?:可以)?|走起?)+$", "search", True),
        (r"\s*x", "search", True),
        (r"\s*x", "match", False),
        (r"「[^」]*」", "sub", True),
        (r"「[^「」]*」", "sub", False),
    ],
)
def test_the_fuzzer_tells_slow_patterns_from_linear_ones(pattern, method, is_slow):
    assert (slow_text(re.compile(pattern), method) is not None) == is_slow
