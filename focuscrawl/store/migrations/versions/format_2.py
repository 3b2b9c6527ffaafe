"""Record truncations, the restrictions on URLs, and when changes became visible.

`Folder` reads a format-1 database in place if it cannot be migrated, which relies on this migration only adding tables.
"""

from datetime import datetime
from math import ceil, inf
from typing import Any

from alembic import op
from sqlalchemy import JSON, BigInteger, Column, Double, Integer, Text, column, select, table, text

revision = "2"
down_revision = "1"

_MAX_PAUSE_SECONDS = 600
_Id = BigInteger().with_variant(Integer, "sqlite")


def upgrade() -> None:
    op.create_table(
        "truncations",
        Column("url_id", _Id, primary_key=True, autoincrement=False),
        Column("code", Text, primary_key=True),
    )
    op.create_table(
        "truncation_counts",
        Column("code", Text, primary_key=True),
        Column("url_count", BigInteger, nullable=False),
    )
    op.create_table(
        "restrictions",
        Column("code", Text, primary_key=True),
        Column("url_id", _Id, primary_key=True, autoincrement=False),
    )
    op.create_table(
        "checkpoints",
        Column("page_revision", BigInteger, primary_key=True, autoincrement=False),
        Column("document_revision", BigInteger, primary_key=True, autoincrement=False),
        Column("page_count", Integer, nullable=False),
        Column("visible_at", Double, nullable=False),
    )
    op.create_table(
        "page_changes",
        Column("url_id", _Id, primary_key=True, autoincrement=False),
        Column("changed_at", Double, primary_key=True),
        Column("revision", BigInteger, nullable=False),
    )
    # At time 0, so that `export --since` selects format-1 rows by their own timestamps alone.
    op.execute(
        "INSERT INTO checkpoints SELECT coalesce(max(revision), 0), "
        "(SELECT coalesce(max(revision), 0) FROM documents), coalesce(max(id), 0), 0 FROM pages"
    )
    authenticated_since = _infer_authenticated_since()
    for name in ("pages", "listings"):
        statement = f"INSERT INTO restrictions SELECT :code, url_id FROM {name} WHERE fetched_at >= :since"
        for code, since in (("unverified", -inf), ("authenticated", authenticated_since)):
            op.get_bind().execute(text(f"{statement} ON CONFLICT DO NOTHING"), {"code": code, "since": since})


def _infer_authenticated_since() -> float:
    """Return the time from which responses may have been fetched with credentials.

    Format 1 records whether the last crawl had a cookie or a header, but not for which host, and nothing of an earlier
    crawl or of a refresh.
    """
    connection = op.get_bind()
    query = select(table("settings", column("name"), column("value", JSON)))
    settings: dict[str, Any] = dict(connection.execute(query).all())
    if settings.get("is_replay", True):
        return inf
    refreshed_at = inf
    if cycle := settings.get("last_cycle"):
        first_update = connection.scalar(text("SELECT min(fetched_at) FROM pages WHERE fetched_at > first_at"))
        refreshed_at = min(first_update or inf, datetime.fromisoformat(cycle["started_at"]).timestamp())
    has_credentials = any(settings.get("last_run", {}).get(name) for name in ("cookie", "header"))
    return -inf if has_credentials or _has_earlier_run(settings, refreshed_at) else refreshed_at


def _has_earlier_run(settings: dict[str, Any], refreshed_at: float) -> bool:
    """Whether the budget differs from the first run's, which set `session_size`, or the crawl has a long pause."""
    if settings["session_size"] != min(100, ceil(settings["max_pages"] / 10)):
        return True
    pauses = "SELECT first_at - lag(first_at) OVER (ORDER BY id) AS seconds FROM pages WHERE first_at < :end"
    longest_pause = op.get_bind().scalar(text(f"SELECT max(seconds) FROM ({pauses}) AS pauses"), {"end": refreshed_at})
    return bool((longest_pause or 0) > _MAX_PAUSE_SECONDS)
