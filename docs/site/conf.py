"""The site, which `make docs` builds from the README, the notebooks as saved, and the manual."""

from operator import methodcaller
from pathlib import Path
from typing import Any

from docutils import nodes
from latex2mathml.converter import convert

project, root_doc, html_title, html_theme = "sgnutils", "README", "sgnutils", "furo"
extensions = ["myst_nb", "sphinx.ext.autodoc"]
include_patterns = ["*.md", "docs/**.md", "data/*.md", "figures/**.md", "notebooks/**.ipynb"]
include_patterns += [f"related/{pattern}" for pattern in include_patterns]
exclude_patterns = [".*", "site", "**/runs", "**/.ipynb_checkpoints", "docs/site/contents.md"]
html_static_path, html_css_files = ["static"], ["site.css"]
html_show_copyright = html_copy_source = False
smartquotes = False  # or the examples in docstrings could not be pasted
html_math_renderer = "mathml"  # which browsers draw themselves, with no network
autodoc_typehints, default_role = "none", "code"

nb_execution_mode = "off"
nb_mime_priority_overrides = [("html", "application/vnd.jupyter.widget-view+json", None)]
suppress_warnings = ["mystnb.mime_priority", "mystnb.unknown_mime_type"]  # panels need a kernel
myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3
myst_heading_slug_func = methodcaller("replace", " ", "-")  # as JupyterLab names its anchors


def _add_contents(app: Any, name: str, source: list[str]) -> None:
    """The README stays plain Markdown, and a table of figures/ gets its name as a title."""
    if name == root_doc:
        source[0] += (Path(__file__).parent / "contents.md").read_text("utf-8")
    elif "figures/" in name and not source[0].startswith("#"):
        title = name.partition("figures/")[2].replace("_", " ")
        source[0] = f"---\norphan: true\n---\n# Table: {title}\n\n{source[0]}"


def _fold_solutions(app: Any, page: nodes.document, name: str) -> None:
    for section in page.findall(nodes.section):
        if "notebooks/" in name and section[0].astext() == "Solutions":
            opening = "<details><summary>Show the solutions</summary>"
            section[1] = nodes.raw("", opening, format="html")  # in place of JupyterLab's hint
            section += nodes.raw("", "</details>", format="html")


def _skip_bare_fields(app: Any, scope: str, name: str, member: Any, *_: Any) -> bool | None:
    """The signature of a class names its fields already."""
    return True if scope == "class" and not (callable(member) and member.__doc__) else None


def _write_math(writer: Any, node: nodes.Element) -> None:
    display = "block" if isinstance(node, nodes.math_block) else "inline"
    writer.body.append(convert(node.astext(), display=display))
    raise nodes.SkipNode


def _open_at_the_readme(app: Any, error: Exception | None) -> None:
    Path(app.outdir, "index.html").write_text(
        '<meta http-equiv="refresh" content="0; README.html">'
    )


def setup(app: Any) -> None:
    app.add_html_math_renderer("mathml", (_write_math, None), (_write_math, None))
    app.connect("source-read", _add_contents)
    app.connect("autodoc-skip-member", _skip_bare_fields)
    app.connect("doctree-resolved", _fold_solutions)
    app.connect("build-finished", _open_at_the_readme)
