"""The menu, and links between pages. A page that the actor may not use has no route and no link."""

from collections.abc import Callable
from functools import partial
from typing import NoReturn

import streamlit as st

from monitor.errors import ForbiddenError

from .page_list import BY_URL, MORE, PAGES, Page, Visit
from .text import plain

CARRIED = ("study", "variable", "set")
FITS_A_LAPTOP = 14  # links; a longer menu folds its last section away


def route(visit: Visit, draw: Callable[[Page], None]) -> tuple[Page, Callable[[], None]]:
    """The page that the address names, and the function that draws it."""
    allowed = [page for page in PAGES if page.allows(visit)]
    routes = {page.url: st.Page(partial(draw, page), title=page.title, url_path=page.url) for page in allowed}
    # The first page answers at "/" alone, so Home has a second route.
    root = st.Page(partial(draw, PAGES[0]), title=PAGES[0].title, url_path="root")
    st.session_state["_routes"] = routes | {PAGES[0].url: root}
    st.session_state["_study"] = visit.study and visit.study.name
    chosen = st.navigation([root, *routes.values()], position="hidden")
    return BY_URL.get(chosen.url_path, PAGES[0]), chosen.run


def menu(current: Page) -> None:
    """Streamlit's own menu would drop the filters from the address."""
    listed = [page for page in PAGES if page.section is not None and can_open(page.url)]
    for section in dict.fromkeys(page.section for page in listed):
        is_folded = section == MORE and len(listed) > FITS_A_LAPTOP
        place = st.expander(MORE, current.section == MORE, type="compact") if is_folded else st
        with place.container(gap="xsmall"):
            if section and not is_folded:
                st.caption(section)
            for page in (page for page in listed if page.section == section):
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
