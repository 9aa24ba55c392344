"""Run Python vignettes and write each as a Markdown page with its figures.

Usage: python tools/render_vignette.py FOLDER SOURCE...

A source is a notebook in jupytext's percent format. A cell tagged `hide` shows its output alone,
and what it prints is read as Markdown. A cell that draws a figure describes it in `caption="..."`.
"""

import base64
import io
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import jupytext
from nbconvert import MarkdownExporter
from nbconvert.preprocessors import ExecutePreprocessor
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_output
from PIL import Image
from traitlets.config import Config

# Run first, so that a data frame comes out as a Markdown table.
TABLES = """
get_ipython().display_formatter.formatters["text/markdown"].for_type(
    __import__("pandas").DataFrame,
    lambda frame: frame.astype(object).to_markdown(disable_numparse=True)
);
"""
PROGRESS_BAR = "application/vnd.jupyter.widget-view+json"
SETTINGS = {
    "TagRemovePreprocessor": {"enabled": True, "remove_input_tags": ["hide"]},
    "NbConvertBase": {"display_data_priority": ["text/markdown", "text/plain"]},
}


def execute(source: Path) -> NotebookNode:
    notebook = jupytext.read(source)
    notebook.cells.insert(0, new_code_cell(TABLES))
    with TemporaryDirectory() as private:  # so that the kernel opens no network port
        config = Config(KernelManager={"transport": "ipc", "ip": f"{private}/kernel"})
        ExecutePreprocessor(config=config, timeout=None, coalesce_streams=True).preprocess(notebook)
    del notebook.cells[0]
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = list(shown_outputs(cell))
    return notebook


def shown_outputs(cell: NotebookNode) -> Iterator[NotebookNode]:
    for output in cell.outputs:
        if output.get("name") == "stderr":
            # Warnings are for whoever renders: they name files on that machine.
            sys.stderr.write(output.text)
        elif output.get("name") == "stdout" and "hide" in cell.metadata.get("tags", []):
            yield new_output("display_data", {"text/markdown": output.text})
        elif PROGRESS_BAR not in output.get("data", {}):
            yield output


def extract_figures(notebook: NotebookNode, name: str, folder: Path) -> None:
    """Move each figure to a file of at most 256 colours, and leave a link in its place."""
    (folder / "figures").mkdir(parents=True, exist_ok=True)
    for old in (folder / "figures").glob(f"{name}-*.png"):
        old.unlink()
    figures = [
        (cell, output)
        for cell in notebook.cells
        for output in cell.get("outputs", [])
        if "image/png" in output.get("data", {})
    ]
    for number, (cell, output) in enumerate(figures, 1):
        link = f"figures/{name}-{number}.png"
        image = Image.open(io.BytesIO(base64.b64decode(output.data["image/png"]))).convert("RGB")
        image.quantize(method=Image.Quantize.MAXCOVERAGE).save(folder / link, optimize=True)
        output.data = {"text/markdown": f"![{cell.metadata['caption']}]({link})"}


def render(source: Path, folder: Path) -> None:
    notebook = execute(source)
    extract_figures(notebook, source.stem, folder)
    page, _ = MarkdownExporter(config=Config(SETTINGS)).from_notebook_node(notebook)
    # Close up blank lines, except in code, which must stay as the formatter left it.
    spacing = r"(?s)(```python\n.*?\n```)|\n{3,}"
    page = re.sub(spacing, lambda found: found[1] or "\n\n", re.sub(r" +\n", "\n", page)).strip()
    origin = f"This page is the output of [{source.name}]({source.name})."
    (folder / f"{source.stem}.md").write_text(f"{page}\n\n---\n\n{origin}\n", encoding="utf-8")


if __name__ == "__main__":
    os.environ.pop("MPLBACKEND", None)  # another backend would put no figures in the notebook
    for path in sys.argv[2:]:
        render(Path(path), Path(sys.argv[1]))
