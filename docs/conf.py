"""Sphinx's settings for the manual. `make site` builds it into build/site."""

import sys
from pathlib import Path

import bnet

sys.path.insert(0, str(Path(__file__).resolve().parent))

project = "bnet"
release = bnet.__version__

extensions = ["myst_parser", "site_pages", "site_reference"]

# Links to headings and `<img>` tags are written as a repository browser reads them.
myst_heading_anchors = 4
myst_enable_extensions = ["html_image"]

# In a docstring, single backticks mark a name.
default_role = "code"

# Docstrings quote Python strings, which must keep their straight quotes to be copied.
smartquotes = False

# The build uses no network, so it cannot link to other libraries' manuals.
nitpick_ignore_regex = [("py:.*", r"(dask|matplotlib|networkx|numpy|pandas|pgmpy|sklearn)\..*")]

toc_object_entries_show_parents = "hide"
maximum_signature_line_length = 88

html_theme = "furo"
html_title = f"bnet {release}"
html_static_path = ["static"]
html_css_files = ["manual.css"]
html_copy_source = False
html_show_copyright = False
