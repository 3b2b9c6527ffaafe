"""The first format."""

from alembic import op
from sqlalchemy import JSON, BigInteger, Boolean, Column, Double, Integer, LargeBinary, Text, text

revision = "1"
down_revision = None

# Only an INTEGER key is the row id in SQLite, and there it has 64 bits.
Id = BigInteger().with_variant(Integer, "sqlite")


def upgrade() -> None:
    op.create_table(
        "settings",
        Column("name", Text, primary_key=True),
        Column("value", JSON, nullable=False),
    )
    op.create_table(
        "topics",
        Column("id", Integer, primary_key=True, autoincrement=False),
        Column("name", Text, nullable=False),
        Column("fingerprint", Text, nullable=False),
        Column("graph", LargeBinary, nullable=False),
    )
    op.create_table(
        "strategy_states",
        Column("id", Integer, primary_key=True, autoincrement=False),
        Column("state", JSON, nullable=False),
    )
    op.create_table(
        "hosts",
        Column("id", Id, primary_key=True, autoincrement=False),
        Column("name", Text, nullable=False, unique=True),
        Column("site", Text, nullable=False, index=True),
        Column("turn", BigInteger, nullable=False),
        Column("pages", Integer, nullable=False),
        Column("ready_at", Double, nullable=False),
        Column("problem", Text, nullable=False),
        Column("robots", JSON, nullable=False),
        Column("relevant", Integer, nullable=False),
        Column("listings", Integer, nullable=False),
        Column("shells", Integer, nullable=False),
        Column("families", JSON, nullable=False),
    )
    op.create_table(
        "urls",
        Column("id", Id, primary_key=True, autoincrement=False),
        Column("key", Text, nullable=False, unique=True),
        Column("url", Text, nullable=False),
        Column("host_id", Id, nullable=False),
        Column("state", Text, nullable=False),
        Column("reason", Text, nullable=False),
        Column("lane", Integer, nullable=False),
        Column("score", Double, nullable=False),
        Column("depth", Integer, nullable=False),
        Column("parent_id", Id),
        Column("redirect_id", Id),
        Column("hops", Integer, nullable=False),
        Column("in_links", Integer, nullable=False),
        Column("is_listing", Boolean, nullable=False),
        Column("via_copy", Id),
        Column("anchors", JSON, nullable=False),
        Column("evidence", LargeBinary, nullable=False),
    )
    op.create_table(
        "pages",
        Column("id", Integer, primary_key=True, autoincrement=False),
        Column("url_id", Id, nullable=False, unique=True),
        Column("host_id", Id, nullable=False),
        Column("session", Integer, nullable=False),
        Column("topic", Text, nullable=False),
        Column("relevance", Double, nullable=False),
        Column("relevant", Boolean, nullable=False),
        Column("note", Text, nullable=False),
        Column("language", Text, nullable=False),
        Column("published", Text),
        Column("duplicate_of", Id),
        Column("fetched_at", Double, nullable=False),
        Column("first_at", Double, nullable=False),
        Column("changed_at", Double, nullable=False),
        Column("was_relevant", Boolean, nullable=False),
        Column("etag", Text, nullable=False),
        Column("last_modified", Text, nullable=False),
        Column("requests", BigInteger, nullable=False),
        Column("warc_file", Integer, nullable=False),
        Column("warc_offset", BigInteger, nullable=False),
        Column("revision", BigInteger, nullable=False, index=True),
        Column("title", Text, nullable=False),
        Column("sketches", LargeBinary, nullable=False),
        Column("reasons", JSON, nullable=False),
        Column("links", JSON, nullable=False),
        Column("text", Text, nullable=False),
    )
    op.create_table(
        "marks",
        Column("mark", Id, primary_key=True, autoincrement=False),
        Column("url_id", Id, nullable=False),
    )
    op.create_table(
        "listings",
        Column("url_id", Id, primary_key=True, autoincrement=False),
        Column("warc_file", Integer, nullable=False),
        Column("warc_offset", BigInteger, nullable=False),
        Column("fetched_at", Double, nullable=False),
        Column("etag", Text, nullable=False),
        Column("last_modified", Text, nullable=False),
    )
    op.create_table(
        "sessions",
        Column("id", Integer, primary_key=True, autoincrement=False),
        Column("pages", Integer, nullable=False),
        Column("relevant", JSON, nullable=False),
        Column("notes", JSON, nullable=False),
    )
    op.create_table(
        "documents",
        Column("key", Text, primary_key=True),
        Column("revision", BigInteger, nullable=False, index=True),
        Column("origin", Text, nullable=False, index=True),
        Column("digest", Text, nullable=False),
        Column("name", Text, nullable=False),
        Column("url", Text, nullable=False),
        Column("language", Text, nullable=False),
        Column("published", Text),
        Column("added_at", Double, nullable=False),
        Column("first_at", Double, nullable=False),
        Column("title", Text, nullable=False),
        Column("content_type", Text, nullable=False),
        Column("body", LargeBinary, nullable=False),
        Column("text", Text, nullable=False),
    )
    op.create_table("search_setup", Column("setup", Text, nullable=False))
    op.create_table(
        "gists",
        Column("url_id", Id, primary_key=True, autoincrement=False),
        Column("prior", Double, nullable=False),
        Column("gist", Text, nullable=False),
    )
    op.create_table(
        "user_marks",
        Column("id", Integer, primary_key=True, autoincrement=False),
        Column("url_id", Id, nullable=False),
        Column("relevant", Boolean),
    )
    op.create_table(
        "judges",
        Column("serial", Integer, nullable=False),
        Column("applied_to", Integer, nullable=False),
        Column("judge", Text, nullable=False),
    )
    op.create_table(
        "orders",
        Column("kind", Text, primary_key=True),
        Column("value", Text, primary_key=True),
    )
    op.create_table(
        "url_counts",
        Column("state", Text, primary_key=True),
        Column("reason", Text, primary_key=True),
        Column("urls", BigInteger, nullable=False),
    )
    op.create_table(
        "warc_files",
        Column("id", Integer, primary_key=True, autoincrement=False),
        Column("size", BigInteger, nullable=False),
        Column("place", Text, nullable=False),
        Column("worker_id", Integer),
    )
    op.create_table(
        "histories",
        Column("url_id", Id, primary_key=True, autoincrement=False),
        Column("history", Text, nullable=False),
    )
    op.create_table(
        "new_links",
        Column("url_id", Id, primary_key=True, autoincrement=False),
        Column("hub_id", Id, nullable=False),
    )
    op.create_table(
        "workers",
        Column("id", Integer, primary_key=True, autoincrement=False),
        Column("place", Text, nullable=False),
        Column("expires_at", Double, nullable=False),
        Column("pages", Integer, nullable=False),
        Column("requests", Integer, nullable=False),
        Column("load", Double, nullable=False),
        Column("is_idle", Boolean, nullable=False),
    )
    op.create_table(
        "sites",
        Column("name", Text, primary_key=True),
        Column("worker_id", Integer),
        Column("is_news", Boolean, nullable=False),
        Column("was_held", Boolean, nullable=False),
    )
    op.create_table(
        "handovers",
        Column("id", Id, primary_key=True, autoincrement=False),
        Column("site", Text, nullable=False),
        Column("is_weighed", Boolean, nullable=False),
        Column("message", LargeBinary, nullable=False),
    )
    op.create_table(
        "lessons",
        Column("id", Integer, primary_key=True, autoincrement=False),
        Column("worker_id", Integer, nullable=False),
        Column("lesson", LargeBinary, nullable=False),
    )
    op.create_index("urls_in_line", "urls", ["state", "host_id", "lane", text("score DESC"), "id"])
    op.create_index("pages_by_relevance", "pages", ["note", "relevance"])
    op.create_index("pages_by_host", "pages", ["host_id", "relevant"])
    op.create_index("pages_by_original", "pages", ["duplicate_of"])
    op.create_index("sites_by_worker", "sites", ["worker_id", "is_news"])
    op.create_index("sites_by_news", "sites", ["is_news"])
