"""The manual's examples run, page by page and in order, in a scratch folder that holds a copy of data/."""

import inspect
import os
import re
import shutil
import subprocess
import sysconfig
from operator import attrgetter
from pathlib import Path

import matplotlib
import pytest

import gtbandit as gtb

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
OURS = re.compile(r"(^|\| *)(?:\.venv/bin/)?gtbandit ")


def run_page(page, folder):
    """Python blocks share their names. Of a shell block, the commands that call gtbandit are run."""
    text, names = page.read_text(encoding="utf-8"), {"__name__": "__main__"}
    path = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
    for block in BLOCK.finditer(text):
        language, code = block.groups()
        if language == "python":  # padded, so that a traceback points to the line of the page
            exec(compile("\n" * text.count("\n", 0, block.start(2)) + code, str(page), "exec"), names)
        elif language == "sh":
            for line in filter(OURS.search, code.replace("\\\n", " ").splitlines()):
                done = subprocess.run(
                    ["bash", "-o", "pipefail", "-c", OURS.sub(r"\1gtbandit ", line)],
                    cwd=folder,
                    env=os.environ | {"PATH": path},
                    stdin=subprocess.DEVNULL,
                    capture_output=True,
                    text=True,
                )
                assert done.returncode == 0, f"{page.name}: {line}\n{done.stderr}"


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    matplotlib.use("agg")
    shutil.copytree(ROOT / "data", tmp_path / "data")
    monkeypatch.chdir(tmp_path)
    yield tmp_path
    from matplotlib import pyplot

    pyplot.close("all")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page, scratch):
    run_page(page, scratch)


@pytest.mark.parametrize(
    ("example", "error"),
    [("```python\n1 / 0\n```", ZeroDivisionError), ("```sh\ngtbandit plan \\\n  --nonsense\n```", AssertionError)],
)
def test_a_broken_example_fails(example, error, scratch):
    (scratch / "page.md").write_text(f"# A page\n\n```text\nnot run\n```\n\n{example}\n")
    with pytest.raises(error):
        run_page(scratch / "page.md", scratch)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings_that_exist(page):
    def prose(path):
        return BLOCK.sub("", path.read_text(encoding="utf-8"))

    def leads_somewhere(link):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not anchor or not target.exists():
            return target.exists()
        headings = re.findall(r"^#+ (.*)", prose(target), re.MULTILINE)
        return anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]

    assert [link for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page)) if not leads_somewhere(link)] == []


def test_the_python_reference_has_every_function_with_its_real_options():
    page = (ROOT / "docs" / "python.md").read_text(encoding="utf-8").partition("## `Counts`")[0]
    listed = {attrgetter(name)(gtb): text for name, text in re.findall(r"^\| `([\w.]+)(\(.*?\))` ", page, re.MULTILINE)}
    public = [getattr(part, name) for part in (gtb, gtb.planning, gtb.pp, gtb.simulation) for name in part.__all__]
    assert set(filter(inspect.isfunction, public)) <= set(listed)
    for function, text in listed.items():
        bare = [option.replace(annotation=option.empty) for option in inspect.signature(function).parameters.values()]
        assert text.replace('"', "'") == str(inspect.Signature(bare))
