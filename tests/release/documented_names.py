"""The names that the manual of commit e81864e shows. Never remove or rename one: users' programs depend on them."""

# Each crawl option with a valid value, as a keyword argument of `run_crawl` and an argument of the spider.
CRAWL_OPTIONS = {
    "out": "out",
    "keywords": "solar power, inverter",
    "seed": "http://shop.example/",
    "seeds": "seeds.txt",
    "strategy": "adaptive",
    "vectors": "none",
    "max_pages": 3,
    "max_requests": 100,
    "max_time": "30m",
    "max_disk": "500MB",
    "max_pages_per_host": 100,
    "max_depth": 5,
    "delay": 0,
    "max_rate": "200@09:00-18:00, 2000",
    "outage_wait": "90s",
    "concurrency": 1,
    "same_site": True,
    "allow_domain": "shop.example",
    "include": "products",
    "exclude": "print",
    "follow_traps": True,
    "contact": "owner@shop.example",
    "header": "Authorization: Bearer TOKEN",
    "cookie": "session=VALUE",
    "no_index": True,
    "allow_private": False,
    "proxy": None,
    "replay": "web.warc.gz",
    "language": "English",
    "only_language": "en",
    "db": None,
    "lease": "30s",
}
REFRESH_OPTIONS = {
    "max_visits": 2,
    "max_new": 0,
    "policy": "age",
    "every": None,
    **{
        name: CRAWL_OPTIONS[name]
        for name in ("delay", "concurrency", "max_rate", "contact", "replay", "max_time", "proxy", "header", "cookie")
    },
}


def format_flags(options):
    return " ".join(f"--{name.replace('_', '-')}" for name in options)


COMMAND_FLAGS = {
    "": "--version",
    "crawl": format_flags(CRAWL_OPTIONS),
    "refresh": f"{format_flags(REFRESH_OPTIONS)} --db",
    "rescore": "--keywords --language --strategy --vectors --db",
    "serve": "--no-browser --port --public --host --name --allow-private --db",
    "status": "--json --db",
    "explain": "--json --db",
    "export": "--all --since --format -o --output --db",
    "graph build": "--keywords --corpus --new-terms --language -o --output",
    "graph show": "--top --term --ego --language -o --output",
    "graph save": "--topic -o --output --db",
    "graph merge": "--corpus --language -o --output",
    "score": "--json --language",
    "learn": "--not --terms --language --vectors --widen --folder --searxng --results --cut --delay --allow-private "
    "-o --output --db",
    "review": "--count --json --db",
    "mark": "--undo --threshold --json --db",
    "search": "--limit --page --json --count --model --like --unlike --queries --db",
    "index": "--rebuild --remove --language --db",
    "field add": "--css --meta --regex --attribute --type --many --db",
    "field list": "--json --db",
    "field remove": "--db",
    "evaluate": "--queries --qrels --model -o --output --db",
    "demo": "--out",
    "compare": "-o --output",
    "report": "--labels --subject --baseline -o --output",
}

# The parameters that may be given by position or by keyword, in order, and after `*` those that need a keyword.
# `_` is positional only: the manual names it `folder`, but the release did not accept that keyword.
SIGNATURES = {
    "run_crawl": "* on_progress",
    "status": "_",
    "read_pages": "_ * everything",
    "export": "folder output * format everything since",
    "rescore": "_ topic * keywords language strategy vectors",
    "refresh": "folder",
    "explain": "_ url",
    "attach": "folder db",
    "load_topic": "source language",
    "grown_graph": "_ topic",
    "compare": "source",
    "report": "folders labels subjects baseline",
    "Searcher": "folder * wait",
    "Searcher.search": "self query * filters limit offset model count like unlike plain",
    "Searcher.rank": "self query * limit model",
    "Searcher.text": "self _",
    "index": "folder paths * remove language rebuild",
    "add_field": "folder name * css meta regex type attribute many",
    "fields": "folder",
    "remove_field": "folder name",
    "evaluate": "folder queries qrels models",
    "learn_topic": "_ against * terms language vectors widen folder searxng results delay allow_private",
    "Review": "folder",
    "Review.questions": "self count",
    "Review.mark": "self url relevant * settle",
    "Review.marks": "self",
    "Review.undo": "self",
    "Review.preview": "self threshold",
    "Review.set_threshold": "self threshold",
    "Review.settle": "self",
    "Controls": "folder",
    "Controls.pause": "self",
    "Controls.unpause": "self",
    "Controls.stop": "self",
    "Controls.set_budget": "self _",
    "Controls.add_seed": "self url",
    "Controls.block": "self host",
    "Controls.unblock": "self host",
    "overview": "_",
    "view_topic": "_ topic * holding around",
    "edit_topic": "_ weights topic",
    "Workspace": "folder",
    "Workspace.start": "self * topic keywords examples seeds max_pages delay same_site",
    "Workspace.resume": "self max_pages",
    "Workspace.edit_topic": "self weights",
    "Workspace.standing": "self",
    "Workspace.controls": "self",
    "Workspace.close": "self",
}
CLASSES = "Status CrawledPage Strategy Visit Candidate FocusError FocusWarning"

# The query parameters or JSON body keys of each route.
ROUTES = {
    "GET /api/state": "",
    "GET /api/overview": "",
    "POST /api/start": "topic keywords examples seeds max_pages delay same_site",
    "POST /api/pause": "",
    "POST /api/stop": "",
    "POST /api/resume": "max_pages",
    "POST /api/seeds": "url",
    "POST /api/block": "host blocked",
    "GET /api/questions": "count skip",
    "GET /api/marks": "limit",
    "POST /api/marks": "url relevant",
    "POST /api/undo": "",
    "GET /api/threshold": "threshold",
    "POST /api/threshold": "threshold",
    "GET /api/explain": "url",
    "GET /api/topic": "name holding around",
    "POST /api/topic": "name weights",
    "GET /api/search": "q filter count like unlike limit offset",
    "GET /api/text": "id",
    "GET /api/fields": "",
    "GET /api/export": "format all since",
}
RESPONSE_FIELDS = {
    "/api/state": "status activity",
    "/api/overview": "hosts queue latest map",
    "/api/topic?around=inverter": "terms learned ego",
    "/api/search?q=inverter": "total hits counts suggestion",
    "/api/text?id=manual-1": "text",
}

EXPORT_FIELDS = (
    "url title text topic relevance relevant score parent depth session fetched_at language published duplicate_of note"
)
EXPORT_FORMATS = "jsonl csv parquet markdown graphml"
HIT_FIELDS = "id url title score snippet highlights site topic relevance published fields"
STATES = (
    "running paused stopped budget max-requests max-time max-disk disk-full offline exhausted waiting no-seed "
    "interrupted killed"
)
STRATEGIES = "adaptive filters shark best-first bfs dfs"
SEARCH_MODELS = "default bm25 tfidf boolean fuzzy"
# Each has a hit in the released crawl.
SEARCH_QUERIES = (
    "title:inverter",
    "text:inverter",
    "anchor:more",
    "site:shop.example/products",
    "url:products",
    'topic:"solar power"',
    "relevant:true",
    "language:en",
    "relevance:>0.8",
    "date:2024-03",
    "published:*",
    "fetched:*",
)
FIELD_TYPES = "text keyword number date"
GRAPH_NODE_ATTRIBUTES = "label weight partition language origin"
LANGUAGES = (
    "Arabic Danish Dutch English Finnish French German Hungarian Italian Norwegian Portuguese Romanian Russian "
    "Spanish Swedish"
)

EXPERIMENT_METRICS = "precision recall f1 harvest per_request hosts partitions"
EXPERIMENT_FILES = "report.html sessions.csv summary.csv topics.csv precision.png precision.csv"
ABLATIONS = "filters degree-only partition-only ego-only no-degree no-partition no-ego"

SCRAPY_STATS = "focus/pages focus/relevant focus/stop_reason focus/dropped/"
SCRAPY_DEFAULTS = {
    "DOWNLOAD_TIMEOUT": 20,
    "DOWNLOAD_MAXSIZE": 50 * 2**20,  # Raised from 10 MiB, so every response that the release accepted still fits.
    "DOWNLOAD_VERIFY_CERTIFICATES": True,
    "COOKIES_ENABLED": False,
    "TELNETCONSOLE_ENABLED": False,
    "REMOTE_CONTROL_ENABLED": False,
}
