"""Every page, in the order of the menu."""

from dataclasses import dataclass

from monitor.services.access import Actor, Role, Study
from monitor.store.database import Database

START, MONITOR, IMPROVE, DATA, MORE = "", "Monitor", "Improve", "Data", "More"


@dataclass(frozen=True)
class Visit:
    """What a page that needs no study is given. `study` is the chosen one, if the actor has any."""

    database: Database
    actor: Actor
    study: Study | None


@dataclass(frozen=True)
class Page:
    title: str
    icon: str  # the name of a Material Symbol
    url: str
    view: str  # its module in `views`
    section: str | None  # None: reached by links alone
    role: Role = Role.VIEWER  # the least, in the chosen study; or in any, if it needs none
    admin: bool = False
    needs_study: bool = True
    only_role: bool = False  # not for higher roles
    live: bool = False  # redraws itself when a refresh brings new figures
    parent: str | None = None  # the page that its back link leads to

    def allows(self, visit: Visit) -> bool:
        if self.admin and not visit.actor.is_admin:
            return False
        if self.needs_study:
            held = visit.study.membership.role if visit.study else None
            return held is not None and (held == self.role if self.only_role else held >= self.role)
        best = max((membership.role for membership in visit.actor.memberships.values()), default=Role.RATER)
        return visit.actor.is_admin or best >= self.role


PAGES = (
    Page("Home", "home", "home", "home", START, Role.RATER, needs_study=False, live=True),
    Page("Overview", "dashboard", "overview", "overview", MONITOR, live=True),
    Page("Alerts", "notifications", "alerts", "alerts", MONITOR, live=True),
    Page("Alert", "notifications", "alert", "alert", None, live=True, parent="alerts"),
    Page("Trends", "monitoring", "trends", "trends", MONITOR, live=True),
    Page("Raters", "groups", "raters", "raters", MONITOR, live=True),
    Page("Rater", "person", "rater", "rater", None, live=True, parent="raters"),
    Page("My agreement", "person", "my-agreement", "rater", MONITOR, Role.RATER, only_role=True, live=True),
    Page("Pairs", "grid_view", "pairs", "pairs", MONITOR, live=True),
    Page("Pair", "grid_view", "pair", "pair", None, live=True, parent="pairs"),
    Page("Disagreements", "gavel", "disagreements", "disagreements", IMPROVE),
    Page("Calibration", "target", "calibration", "calibration", IMPROVE),
    Page("Calibration round", "target", "round", "round", None, parent="calibration"),
    Page("New calibration set", "add", "new-set", "new_set", None, Role.LEAD, parent="calibration"),
    Page("Score a round", "edit_note", "scoring", "scoring", IMPROVE, Role.RATER),
    Page("My calibration", "verified", "my-calibration", "my_calibration", IMPROVE, Role.RATER, only_role=True),
    Page("Codebook", "menu_book", "codebook", "codebook", IMPROVE, Role.RATER),
    Page("Planner", "event_note", "planner", "planner", IMPROVE),
    Page("Import", "upload", "import", "imports", DATA, Role.LEAD, needs_study=False),
    Page("Report", "description", "report", "report", DATA),
    Page("Exports", "download", "exports", "exports", DATA),
    Page("Calculator", "calculate", "calculator", "calculator", MORE, Role.RATER, needs_study=False),
    Page("Settings", "settings", "settings", "settings", MORE, Role.LEAD),
    Page("Sources", "sync", "sources", "sources", MORE),
    Page("Notifications", "outgoing_mail", "notifications", "notifications", MORE, Role.LEAD),
    Page("Members", "group", "members", "members", MORE, Role.LEAD),
    Page("Audit trail", "history", "audit", "audit", MORE, Role.LEAD),
    Page("Privacy", "shield_person", "privacy", "privacy", MORE, Role.LEAD),
    Page("Accounts", "manage_accounts", "accounts", "accounts", MORE, admin=True, needs_study=False),
    Page("My account", "account_circle", "account", "account", MORE, Role.RATER, needs_study=False),
)  # fmt: skip
BY_URL = {page.url: page for page in PAGES}
