"""A stand-in for OpenML on loopback."""

import re

from tests.data.openml.replies import API, api_error, usual_replies
from tests.data.web_server import serve

_UNKNOWN = {
    "data/list": (372, "No results"),
    "data": (111, "Unknown dataset"),
    "task": (151, "Unknown task"),
    "study": (601, "Study does not exist"),
}
_LINK = re.compile(rb"(<oml:(?:url|parquet_url|minio_url|data_splits_url)>)\s*https?://[^/]+")


def serve_openml(replies=None):
    """Return a context manager whose value's ``api`` is the address for RSCLF_OPENML_SERVER.

    ``replies`` maps paths to bodies, and may change while it is served. The links in the API's
    replies are pointed at this server.
    """
    replies = usual_replies() if replies is None else replies

    def reply(site, path):
        root, _, endpoint = path.partition(API)
        if path not in replies:
            kind = next((kind for kind in _UNKNOWN if endpoint.startswith(kind)), None)
            return api_error(*_UNKNOWN[kind]) if kind else (404, b"<html>Not found</html>")
        if not endpoint:
            return 200, replies[path]
        return 200, _LINK.sub(lambda link: link[1] + (site.url + root).encode(), replies[path])

    return serve(reply)
