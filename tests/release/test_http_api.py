"""The routes, parameters and response fields that the released manual shows."""

import json
import subprocess
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import Request, urlopen

import pytest
from release import documented_names as names
from release import generated_site as pages
from support import command


@pytest.fixture
def request_json(released_crawl):
    """Start `serve`, and return a function that sends it a request."""
    arguments = command("serve", "crawl", "--port", 0, "--no-browser")
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True) as server:

        def send_request(path, method="GET"):
            headers = {"Authorization": f"Bearer {link.query.removeprefix('token=')}"}
            with urlopen(Request(f"http://{link.netloc}{path}", headers=headers, method=method), timeout=30) as reply:
                return json.load(reply)

        try:
            link = urlsplit(server.stdout.readline().strip())
            yield send_request
        finally:
            server.terminate()


def list_parameters(openapi, method, path):
    operation = openapi["paths"][path][method.lower()]
    parameters = {parameter["name"] for parameter in operation.get("parameters", ())}
    for name, schema in openapi["components"]["schemas"].items():
        if f'"#/components/schemas/{name}"' in json.dumps(operation.get("requestBody")):
            parameters.update(schema["properties"])
    return parameters


def test_routes_have_their_documented_parameters(request_json):
    openapi = request_json("/api/openapi.json")
    for route, parameters in names.ROUTES.items():
        assert set(parameters.split()) <= list_parameters(openapi, *route.split()), route


def test_responses_have_their_documented_fields(request_json):
    for path, fields in names.RESPONSE_FIELDS.items():
        assert set(fields.split()) <= request_json(path).keys(), path
    assert "error" in request_json("/api/state")["activity"]
    assert request_json("/api/undo", "POST")["url"] == pages.NEGATIVE_LABEL_URL
    with pytest.raises(HTTPError) as error:
        request_json("/api/search?limit=101")
    with error.value as reply:
        assert "error" in json.load(reply)
