import os
import re
import runpy
import shutil

import pytest
from conftest import ROOT

REPORT = ROOT / "docs/report"


def test_the_committed_report_is_what_the_data_gives(tmp_path):
    if not shutil.which("pdflatex") and not os.environ.get("CI"):
        pytest.skip("pdflatex is not installed")
    pytest.importorskip("sgnrelated", reason="the report also has a result in Doom")
    digest = runpy.run_path(str(REPORT / "build.py"))["build"](tmp_path)
    assert digest.encode() in (REPORT / "report.pdf").read_bytes(), "run `make report`"
    assert 4 <= len(re.findall(rb"/Type /Page\b", (tmp_path / "report.pdf").read_bytes())) <= 6


def test_no_result_is_typed_into_its_text():
    source = (REPORT / "report.tex").read_text("utf-8")
    text = source.partition(r"\maketitle")[2].partition(r"\begin{thebibliography}")[0]
    prose = re.sub(
        r"\\result(\{.*?\}){3}|\{[\d.]+(in|pt)\}|Table~2|table\d|95\\%|\(1 - .\)", "", text
    )
    assert not re.findall(r".{0,20}\d.{0,20}", prose)
