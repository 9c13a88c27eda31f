"""An item's link, and the image, video or sound behind it. The server never opens a link: the browser does."""

import re
from pathlib import PurePosixPath
from urllib.parse import urlsplit

import streamlit as st

from .text import plain

_PLAYERS = {
    "image": (".png", ".jpg", ".jpeg", ".gif", ".webp"),
    "video": (".mp4", ".webm", ".mov", ".m4v"),
    "recording": (".mp3", ".wav", ".ogg", ".m4a", ".flac"),
}


def web_host(link: str) -> str | None:
    """The host of an http(s) address. Streamlit would take anything else for a file on the server."""
    try:
        return urlsplit(link).hostname if re.fullmatch(r"https?://[^\s\\]+", link) and link.isprintable() else None
    except ValueError:
        return None


def show_link(link: str, key: str) -> None:
    """Media load only once the viewer has asked for those of that host, since loading tells the host who is looking."""
    if not (host := web_host(link)):
        if link:
            st.text(link)
        return
    ending = PurePosixPath(urlsplit(link).path).suffix.lower()
    kind = next((kind for kind, endings in _PLAYERS.items() if ending in endings), None)
    allowed = st.session_state.setdefault("_media_hosts", set())
    if kind and host in allowed:
        {"image": st.image, "video": st.video, "recording": st.audio}[kind](link)  # type: ignore[operator]
    with st.container(horizontal=True):
        if kind and host not in allowed:
            label = plain(f"Show {kind}s from {host}")
            st.button(label, f"media_{key}", on_click=allowed.add, args=(host,), icon=":material/visibility:")
        st.link_button(plain(f"Open at {host}"), link, key=f"link_{key}", icon=":material/open_in_new:")
