"""Every study at a glance."""

from ..page_list import Visit
from ..widgets import heading


def show(visit: Visit) -> None:
    heading("Home")
