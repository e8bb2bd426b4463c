import re
import shlex
import shutil

import pytest
from support import EXAMPLES, ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
#: A block's language, the name of the file that it stands for if any, and its text.
BLOCK = re.compile(r"^```(\w+) ?(\S*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
WITH_EXAMPLES = [page for page in PAGES if BLOCK.search(page.read_text(encoding="utf-8"))]


@pytest.mark.slow
@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=lambda page: page.stem)
def test_the_examples_of_a_page_run_in_turn(page, cli, tmp_path):
    """Dask's commands have a test of their own, and there is no Slurm to submit to."""
    for folder in EXAMPLES, ROOT / "solvers":
        shutil.copytree(folder, tmp_path / folder.name)
    names, printed = {}, ""
    for language, file, text in BLOCK.findall(page.read_text(encoding="utf-8")):
        if file:
            (tmp_path / file).write_text(text, encoding="utf-8")
        elif language == "python":
            exec(text, names)
        elif language == "bash" and "dask" not in text:
            for line in re.findall(r"^(?:uv run )?portfolio (.*)", text, re.MULTILINE):
                status, printed, err = cli(*shlex.split(line, comments=True))
                assert status == 0, err
        elif language == "output":
            for line in re.findall(r"^(?:status|cost|score): .*", text, re.MULTILINE):
                assert line in printed
