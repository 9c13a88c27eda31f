"""What a page in AppTest says."""

import re

KINDS = ("title", "subheader", "markdown", "caption", "text", "info", "success", "warning", "error")


def button(app, label):
    return next(each for each in app.button if each.label == label)


def words(app):
    """The page's text as a reader sees it, without Markdown's escapes."""
    shown = [element.value for kind in KINDS for element in getattr(app.main, kind)]
    shown += [f"{metric.label} {metric.value}" for metric in app.main.metric]
    shown += [link.proto.label for link in app.main.get("page_link")]
    return re.sub(r"\\(.)", r"\1", "\n".join(shown)).replace("\u2060", "")
