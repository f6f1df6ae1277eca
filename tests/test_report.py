"""The pages, with names that would run or render if they were not kept as text."""

import base64
import html
import os
import re
import shutil
import subprocess
import xml.etree.ElementTree as ET

import pytest

import fewlabel as fl
from fewlabel.cli import main

SCRIPT = "<script>f=1</script>"
MATHS = r"$x$ and $\bad{$"


@pytest.fixture
def hostile(plants):
    plants["Species"] = plants["Species"].replace(
        {"setosa": SCRIPT, "virginica": MATHS, "versicolor": "_v"}
    )
    return plants.rename(columns={"Sepal.Length": "<img src=x>", "Species": "<b>kind"})


def figure_texts(page):
    images = re.findall(r'src="data:image/svg\+xml;base64,([^"]+)"', page)
    return {text for image in images for text in ET.fromstring(base64.b64decode(image)).itertext()}


def assert_inert(page):
    assert not re.search(r"<script|<img src=x|<b>|https?://", page)


def test_the_labelling_report(hostile, tmp_path):
    fl.fit("<b>kind", hostile).to_html(path := tmp_path / "report.html", min_confidence=0.7)
    page = path.read_text()
    assert_inert(page)
    assert html.escape(SCRIPT) in page
    assert {SCRIPT, MATHS, "_v"} <= figure_texts(page)
    assert page.index("unlabelled rows helped") < page.index("<h2>")
    assert len(re.findall("<h2>", page)) == 7


def test_the_comparison_report_and_notebook_forms(hostile, tmp_path):
    classifiers = {SCRIPT: fl.SelfTraining(), MATHS: fl.NearestMeanClassifier()}
    result = fl.cross_validate("<b>kind", {MATHS: hostile}, classifiers, k=3, random_state=0)
    result.to_html(path := tmp_path / "report.html")
    assert {SCRIPT, MATHS} <= figure_texts(path.read_text())
    assessment = fl.assess("<b>kind", hostile, "self-lda")
    assessment.to_html(other := tmp_path / "assessment.html")
    for page in path.read_text(), other.read_text(), result._repr_html_(), assessment._repr_html_():
        assert_inert(page)
        assert html.escape(SCRIPT) in page


@pytest.mark.parametrize("labels", ["a,,b,", "a,a,b,b", "1,1,,2"])
def test_the_smallest_tables_get_a_report(labels, tmp_path):
    rows = zip(["0", "0.1", "5", "5.1"], labels.split(","), strict=True)
    (table := tmp_path / "t.csv").write_text("x,y\n" + "".join(f"{x},{y}\n" for x, y in rows))
    main(["label", str(table), "-t", "y", "--report", str(report := tmp_path / "r.html")])
    assert "Map of the rows" in report.read_text()


PROBE = """<script>addEventListener("load", () => document.title = JSON.stringify([
  [...document.images].map(image => image.naturalWidth > 0), typeof f,
  document.documentElement.scrollWidth <= innerWidth]))</script>"""


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_the_page_in_a_browser(hostile, tmp_path):
    fl.fit("<b>kind", hostile).to_html(path := tmp_path / "report.html")
    # Letting scripts run, for the probe, also shows that the page is safe without its policy.
    path.write_text(
        path.read_text().replace("default-src 'none'", "script-src 'unsafe-inline'") + PROBE
    )
    command = [
        *("chromium", "--headless", "--disable-gpu", "--no-first-run", "--disable-quic"),
        *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
        *(["--no-sandbox"] if os.geteuid() == 0 else []),
        *(f"--user-data-dir={tmp_path / 'profile'}", "--window-size=500,900"),
        *("--dump-dom", path.as_uri()),
    ]
    page = subprocess.run(command, capture_output=True, text=True, timeout=90, check=True).stdout
    assert '<title>[[true,true],"undefined",true]</title>' in page


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.FitFailedWarning")
def test_a_classifier_that_mostly_fails_is_not_called_ahead(iris, tmp_path):
    models = [fl.LinearDiscriminantClassifier()]
    once = {"LDA": models[0], "once": lambda X, y, *_: models.pop().fit(X, y)}
    fl.cross_validate(*iris, once, random_state=3).to_html(path := tmp_path / "report.html")
    assert "not clearly ahead" in path.read_text()
