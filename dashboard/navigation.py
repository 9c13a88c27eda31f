"""The menu, and links between pages. A page that the actor may not use has no route and no link."""

from collections.abc import Callable
from functools import partial
from typing import NoReturn

import streamlit as st

from monitor.errors import ForbiddenError

from .page_list import PAGES, SECTIONS, Page, Visit
from .text import plain

CARRIED = ("study", "variable")


def route(visit: Visit, draw: Callable[[Page], None]) -> tuple[Page, Callable[[], None]]:
    """The page that the address names, and the function that draws it."""
    allowed = [page for page in PAGES if page.allows(visit)]
    routes = {page.url: st.Page(partial(draw, page), title=page.title, url_path=page.url) for page in allowed}
    st.session_state["_routes"] = routes
    st.session_state["_study"] = visit.study and visit.study.name
    chosen = st.navigation(list(routes.values()), position="hidden")
    return next(page for page in allowed if routes[page.url] is chosen), chosen.run


def menu() -> None:
    """Streamlit's own menu would drop the filters from the address."""
    for section in SECTIONS:
        if pages := [page for page in PAGES if page.section == section and can_open(page.url)]:
            with st.container(gap="xsmall"):
                if section:
                    st.caption(section)
                for page in pages:
                    link(page.url, page.title, icon=page.icon, stretch=True)


def can_open(url: str) -> bool:
    return url in st.session_state["_routes"]


def link(url: str, label: str, /, *, icon: str = "arrow_forward", stretch: bool = False, **filters: object) -> None:
    if can_open(url):
        st.page_link(
            st.session_state["_routes"][url],
            label=plain(label),
            icon=f":material/{icon}:",
            width="stretch" if stretch else "content",
            query_params=_address(filters),
        )


def go(url: str, /, **filters: object) -> NoReturn:
    if not can_open(url):
        raise ForbiddenError("Your role in this study does not allow that page. Ask its lead.")
    st.switch_page(st.session_state["_routes"][url], query_params=_address(filters))


def _address(filters: dict[str, object]) -> dict[str, str]:
    carried = {name: st.query_params.get(name) for name in CARRIED} | {"study": st.session_state["_study"]}
    return {name: str(value) for name, value in (carried | filters).items() if value is not None}
