"""Self-contained HTML documents that print well, from the templates beside this module."""

from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from monitor.services.timeline import spell_date


def render(template: str, **context: object) -> str:
    """Every value is escaped. Templates extend base.html, and have the filter `date`."""
    return _environment().get_template(template).render(context)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("monitor.services"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["date"] = spell_date
    return environment
