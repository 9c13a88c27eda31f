"""Commands on where a study's alerts are sent."""

from dataclasses import asdict
from typing import TYPE_CHECKING

import click

from monitor.cli.common import json_option, read_secret, with_study
from monitor.cli.output import print_json, print_table, say

if TYPE_CHECKING:
    from monitor.services.access import Study


@click.group()
def notify() -> None:
    """Send alerts by e-mail, Slack, Teams or webhook."""


@notify.command()
@click.argument("name")
@click.option("--url", help="It holds secrets, so better leave it out, to be asked or to pipe it in.")
@click.option("--weekly-digest", is_flag=True, help="Also send a summary every seven days.")
@with_study
def add(name: str, url: str | None, weekly_digest: bool, study: "Study") -> None:
    """Add a target, under a name of your choice."""
    from monitor.services.notifications.targets import add_target

    add_target(study, name, url or read_secret("Apprise URL"), weekly_digest=weekly_digest)
    say(f"Added {name!r}. The scheduler sends to it; try it now with `raterwatch notify test`.")


@notify.command("list")
@with_study
@json_option
def list_(study: "Study", as_json: bool) -> None:
    """The targets, and what is waiting for them."""
    from monitor.services.notifications.targets import list_targets

    found = list_targets(study)
    if as_json:
        print_json({"targets": [asdict(target) for target in found]})
        return
    print_table(
        ("name", "service", "weekly digest", "messages waiting", "failed attempts"),
        ((t.name, t.service, "yes" if t.weekly_digest else "no", t.waiting, t.failed_attempts) for t in found),
    )


@notify.command()
@click.argument("name")
@with_study
def test(name: str, study: "Study") -> None:
    """Send a test message now."""
    from monitor.services.notifications.targets import send_test

    send_test(study, name)
    say(f"Sent a test to {name!r}.")


@notify.command()
@click.argument("name")
@with_study
def remove(name: str, study: "Study") -> None:
    """Remove a target, with any messages waiting for it."""
    from monitor.services.notifications.targets import remove_target

    remove_target(study, name)
    say(f"Removed {name!r}.")
