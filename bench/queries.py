"""The queries, each with the rules that it is there to show."""

from typing import NamedTuple


class Query(NamedTuple):
    sql: str
    rules: str = ""
    # Whether all that can be known of its rows is their number, as with a LIMIT and no ORDER BY.
    only_counted: bool = False


_TOP_N = "top_n_counted,top_n_order,top_n_boundary,host_hints"
_BOUNDS = "file_bounds,row_group_bounds,page_index,page_header_bounds,bloom_filter,dictionary"
_RANK = "rank() OVER (PARTITION BY country ORDER BY latency_ms DESC) rk"

QUERIES = {
    "latest": Query("SELECT * FROM events ORDER BY ts DESC LIMIT 10", _TOP_N),
    "latest_true_filter": Query("SELECT * FROM events WHERE bytes >= 0 ORDER BY ts DESC LIMIT 10", _TOP_N),
    "latest_errors": Query("SELECT * FROM events WHERE status = 500 ORDER BY ts DESC LIMIT 100", _TOP_N),
    "latest_user": Query("SELECT * FROM events WHERE user_id = 4242 ORDER BY ts DESC LIMIT 10", _TOP_N),
    "slowest": Query("SELECT * FROM events ORDER BY latency_ms DESC, event_id LIMIT 10", _TOP_N),
    "point": Query("SELECT * FROM events WHERE event_id = 77777777", _BOUNDS),
    "multi_key": Query("SELECT * FROM events ORDER BY country, ts DESC LIMIT 100", "top_n_further_keys"),
    "monotonic": Query(
        "SELECT * FROM events ORDER BY date_trunc('day', ts) DESC, latency_ms DESC, event_id LIMIT 100",
        "expression_ranges",
    ),
    "compound": Query("SELECT * FROM events ORDER BY event_id + bytes DESC, event_id LIMIT 10", "expression_ranges"),
    "join_sparse": Query(
        "SELECT e.ts, e.url, f.note FROM events e JOIN flagged f ON e.event_id = f.event_id", "join_filter"
    ),
    "join_vip": Query(
        "SELECT count(*), sum(e.bytes), max(e.url) FROM events e JOIN users u ON e.user_id = u.user_id "
        "WHERE u.tier = 'vip'",
        "join_filter",
    ),
    "join_all": Query(
        "SELECT count(*), sum(e.bytes) FROM events e JOIN users u ON e.user_id = u.user_id", "join_filter"
    ),
    "join_topn": Query(
        "SELECT e.ts, e.url, u.tier FROM events e JOIN users u ON e.user_id = u.user_id WHERE u.tier = 'vip' "
        "ORDER BY e.ts DESC LIMIT 10",
        "top_n_feedback",
    ),
    "per_day_top": Query(
        "SELECT * FROM (SELECT day, event_id, ts, url, "
        "row_number() OVER (PARTITION BY day ORDER BY ts DESC, event_id) rn FROM events) r WHERE rn <= 3"
    ),
    "per_country_rank": Query(
        f"SELECT * FROM (SELECT country, event_id, latency_ms, {_RANK} FROM events) r WHERE rk <= 10"
    ),
    "window_limit": Query(f"SELECT country, event_id, latency_ms, {_RANK} FROM events LIMIT 100", only_counted=True),
    "group_topn": Query(
        "SELECT user_id, max(ts) m FROM events GROUP BY user_id ORDER BY m DESC LIMIT 10", "top_n_feedback"
    ),
    "day_counts": Query("SELECT day, count(*) FROM events GROUP BY day", "metadata_aggregates"),
    "full_agg": Query("SELECT country, count(*), avg(latency_ms), sum(bytes) FROM events GROUP BY country"),
}

SORTED = "SELECT * FROM events ORDER BY ts"

# The others take the peers minutes, and Winnow has no rule for them.
DEFAULT = [name for name, query in QUERIES.items() if query.rules] + ["full_agg"]
