"""The manual against the source."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from lsp_server import __version__
from lsp_server.lsp.main import server
from lsp_server.workspace.settings import Settings
from tests.support.manual import check_examples, check_tutorial

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]


def missing_from(page, names):
    text = (ROOT / "docs" / page).read_text("utf-8")
    assert names
    return {name for name in names if f"`{name}`" not in text}


def test_every_error_code_is_listed():
    source = "".join(path.read_text("utf-8") for path in ROOT.glob("lsp_server/**/*.py"))
    raised = r'(?:HashlineError\(|_refusal\(|\bcode ?= ?)\s*"([a-z]+(?:-[a-z]+)+)"'
    assert not missing_from("errors.md", re.findall(raised, source))


def test_every_setting_is_listed():
    sections = Settings()._asdict().items()
    keys = [f"{name}.{key}" for name, each in sections for key in getattr(each, "_fields", ())]
    assert not missing_from("settings.md", keys)


def test_every_command_and_request_of_the_server_is_listed():
    handlers = [*server.protocol.fm.commands, *server.protocol.fm.features]
    names = [name for name in handlers if name.startswith("hashline")]
    assert not missing_from("language-server.md", names)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?ms)^(```+).*?^\1|`[^`\n]*`", "", page.read_text("utf-8"))
    for name, fragment in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / name if name else page
        assert target.exists(), name
        if fragment:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8").lower())
            assert fragment in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


def test_the_readme_leads_to_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert not [page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in readme]


def test_the_readmes_figures_are_those_of_the_benchmarks():
    table = (ROOT / "README.md").read_text("utf-8").split("## Figures")[1].split("\n## ")[0]
    number = r"\d+(?:[.,]\d+)+"
    measured = re.findall(number, (ROOT / "docs" / "benchmarks.md").read_text("utf-8"))
    assert set() < set(re.findall(number, table)) <= set(measured)


def test_the_version_is_the_same_everywhere():
    package, lock = (
        json.loads((ROOT / "vscode-client" / name).read_text("utf-8"))
        for name in ("package.json", "package-lock.json")
    )
    newest = re.findall(r"(?m)^## (.*)", (ROOT / "CHANGELOG.md").read_text("utf-8"))[0]
    versions = {package["version"], lock["version"], lock["packages"][""]["version"], newest}
    assert versions == {__version__}


def test_the_tutorial(tmp_path):
    check_tutorial(tmp_path)


def test_the_demo():
    shown = subprocess.check_output([sys.executable, "-m", "scripts.demo"], cwd=ROOT, text=True)
    _, guarded, rejected, followed = re.split(r"(?m)^\d\. A .*", shown)
    assert "2:c31|TAX = 0.20" in guarded
    assert "Nothing was written. 9:628 has changed" in guarded
    assert "2:973|TAX = 0.19" in rejected
    assert "on cart.py line 2: Where is this rate from?]" in rejected
    assert "agent: I guessed." in rejected
    assert "in 1 file: cart.py. The rate is set by law.]" in rejected
    assert "has moved to basket.py:11:edf" in followed
    assert followed.endswith("Total: 1.25 EUR\n")


def test_the_examples_of_editing(project):
    project.write("cart.py", "def total(prices):\n    total = sum(prices)\n    return total\n")
    check_examples((ROOT / "docs" / "editing.md").read_text("utf-8"), project.root)


def test_the_example_of_a_plan(project):
    page = (ROOT / "docs" / "plans.md").read_text("utf-8")
    cart = "TAX = 0.2\n\ndef total(prices):\n    net = sum(prices)\n    return net * (1 + TAX)\n"
    project.write("cart.py", cart)
    project.write("round.hashline", page.split("```hashline ignore\n")[1].split("```")[0])
    check_examples(page, project.root)


def test_the_shops_own_anchors_are_fresh(project):
    shutil.copytree(ROOT / "examples" / "shop", project.root, dirs_exist_ok=True)
    done = project.run("check", "--strict")
    assert (done.returncode, done.stdout) == (0, "")
    assert "5 anchors" in done.stderr
