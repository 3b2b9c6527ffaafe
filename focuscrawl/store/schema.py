"""The tables of a crawl folder. A change here needs a migration in `migrations/versions` and a new FORMAT."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
)

FORMAT = "2"

# Only an INTEGER key is the row id in SQLite, and there it has 64 bits.
Id = BigInteger().with_variant(Integer, "sqlite")

metadata = MetaData()

settings = Table(
    "settings",
    metadata,
    Column("name", Text, primary_key=True),
    Column("value", JSON, nullable=False),
)

topics = Table(
    "topics",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("name", Text, nullable=False),
    Column("fingerprint", Text, nullable=False),
    Column("graph", LargeBinary, nullable=False),
)

# Apart from `topics`, so that saving it does not rewrite a large graph.
strategy_states = Table(
    "strategy_states",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("state", JSON, nullable=False),
)

hosts = Table(
    "hosts",
    metadata,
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

urls = Table(
    "urls",
    metadata,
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
# In the very order of a line, so that equal scores need no sorting.
Index("urls_in_line", urls.c.state, urls.c.host_id, urls.c.lane, urls.c.score.desc(), urls.c.id)

pages = Table(
    "pages",
    metadata,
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
    # For `export --since`: when it was first stored, and when its content or its verdict last changed.
    Column("first_at", Double, nullable=False),
    Column("changed_at", Double, nullable=False),
    Column("was_relevant", Boolean, nullable=False),
    Column("etag", Text, nullable=False),
    Column("last_modified", Text, nullable=False),
    # How many the crawl had made by then, with the URLs that a replay looked for in vain.
    Column("requests", BigInteger, nullable=False),
    Column("warc_file", Integer, nullable=False),
    Column("warc_offset", BigInteger, nullable=False),
    # Raised past all others whenever the page changes in a way that search must hear of.
    Column("revision", BigInteger, nullable=False, index=True),
    Column("title", Text, nullable=False),
    Column("sketches", LargeBinary, nullable=False),
    Column("reasons", JSON, nullable=False),
    Column("links", JSON, nullable=False),
    # Last, so that a scan of the other columns need not read it.
    Column("text", Text, nullable=False),
    Index("pages_by_relevance", "note", "relevance"),
    Index("pages_by_original", "duplicate_of"),
    Index("pages_by_host", "host_id", "relevant"),
)

# Hashes by which a later page finds the first one with similar content or a similar URL.
marks = Table(
    "marks",
    metadata,
    Column("mark", Id, primary_key=True, autoincrement=False),
    Column("url_id", Id, nullable=False),
)

listings = Table(
    "listings",
    metadata,
    Column("url_id", Id, primary_key=True, autoincrement=False),
    Column("warc_file", Integer, nullable=False),
    Column("warc_offset", BigInteger, nullable=False),
    Column("fetched_at", Double, nullable=False),
    Column("etag", Text, nullable=False),
    Column("last_modified", Text, nullable=False),
)

sessions = Table(
    "sessions",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("pages", Integer, nullable=False),
    Column("relevant", JSON, nullable=False),
    Column("notes", JSON, nullable=False),
)

# What `index` has added. A removed one keeps its row, with an empty digest, so that search hears of it.
documents = Table(
    "documents",
    metadata,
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

# At most one row: a `layout.Setup` as JSON.
search_setup = Table(
    "search_setup",
    metadata,
    Column("setup", Text, nullable=False),
)

# What the Judge reads of each page. `prior` is its relevance by the graph alone.
gists = Table(
    "gists",
    metadata,
    Column("url_id", Id, primary_key=True, autoincrement=False),
    Column("prior", Double, nullable=False),
    Column("gist", Text, nullable=False),
)

# Every mark that stands, in order. The last for a URL holds, and null takes its mark away.
user_marks = Table(
    "user_marks",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("url_id", Id, nullable=False),
    Column("relevant", Boolean),
)

# At most one row: the Judge as JSON, and the last page that it has been applied to.
judges = Table(
    "judges",
    metadata,
    Column("serial", Integer, nullable=False),
    Column("applied_to", Integer, nullable=False),
    Column("judge", Text, nullable=False),
)

# See `store.orders`.
orders = Table(
    "orders",
    metadata,
    Column("kind", Text, primary_key=True),
    Column("value", Text, primary_key=True),
)

# How many URLs there are of each kind: counting ten million would take seconds.
url_counts = Table(
    "url_counts",
    metadata,
    Column("state", Text, primary_key=True),
    Column("reason", Text, primary_key=True),
    Column("urls", BigInteger, nullable=False),
)

# One row for each limit at which a page or sitemap was cut. `code` is a `parsing.Truncation`.
truncations = Table(
    "truncations",
    metadata,
    Column("url_id", Id, primary_key=True, autoincrement=False),
    Column("code", Text, primary_key=True),
)

truncation_counts = Table(
    "truncation_counts",
    metadata,
    Column("code", Text, primary_key=True),
    Column("url_count", BigInteger, nullable=False),
)

# `code` is a `pages.privacy.Restriction`. See `store.restrictions`.
restrictions = Table(
    "restrictions",
    metadata,
    Column("code", Text, primary_key=True),
    Column("url_id", Id, primary_key=True, autoincrement=False),
)

# See `store.checkpoints`.
checkpoints = Table(
    "checkpoints",
    metadata,
    Column("page_revision", BigInteger, primary_key=True, autoincrement=False),
    Column("document_revision", BigInteger, primary_key=True, autoincrement=False),
    Column("page_count", Integer, nullable=False),
    Column("visible_at", Double, nullable=False),
)

# The revision that set each later value of `pages.changed_at`. `pages.revision` also rises when only anchors change.
page_changes = Table(
    "page_changes",
    metadata,
    Column("url_id", Id, primary_key=True, autoincrement=False),
    Column("changed_at", Double, primary_key=True),
    Column("revision", BigInteger, nullable=False),
)

# `size` is what has been committed. In a shared crawl, `place` is the machine and folder that hold the file.
warc_files = Table(
    "warc_files",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("size", BigInteger, nullable=False),
    Column("place", Text, nullable=False),
    Column("worker_id", Integer),
)

# A `freshness.History` as JSON, for each page that `refresh` knows more of than its first fetch.
histories = Table(
    "histories",
    metadata,
    Column("url_id", Id, primary_key=True, autoincrement=False),
    Column("history", Text, nullable=False),
)

# URLs that `refresh` has found on a stored page or listing, the hub, and has yet to fetch.
new_links = Table(
    "new_links",
    metadata,
    Column("url_id", Id, primary_key=True, autoincrement=False),
    Column("hub_id", Id, nullable=False),
)

# The rest serve a shared crawl: see `store.team`. A worker's `id` is its fencing token, and is never used again.
workers = Table(
    "workers",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("place", Text, nullable=False),
    Column("expires_at", Double, nullable=False),
    Column("pages", Integer, nullable=False),
    Column("requests", Integer, nullable=False),
    Column("load", Double, nullable=False),
    Column("is_idle", Boolean, nullable=False),
)

# `is_news` holds until its worker has taken it up. `was_held` says that some worker has had it before.
sites = Table(
    "sites",
    metadata,
    Column("name", Text, primary_key=True),
    Column("worker_id", Integer),
    Column("is_news", Boolean, nullable=False),
    Column("was_held", Boolean, nullable=False),
    Index("sites_by_worker", "worker_id", "is_news"),
    Index("sites_by_news", "is_news"),
)

# What one worker has found of a site that is another's. Those that are weighed hold a strategy's evidence.
handovers = Table(
    "handovers",
    metadata,
    Column("id", Id, primary_key=True, autoincrement=False),
    Column("site", Text, nullable=False),
    Column("is_weighed", Boolean, nullable=False),
    Column("message", LargeBinary, nullable=False),
)

# The readings of some of the latest pages, for the other workers' strategies. `id` is the page's.
lessons = Table(
    "lessons",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("worker_id", Integer, nullable=False),
    Column("lesson", LargeBinary, nullable=False),
)
