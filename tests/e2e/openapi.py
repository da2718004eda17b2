"""Checks requests and responses against the description that a server serves."""

import json
import re

from harness import call
from jsonschema import Draft202012Validator


def closed(node):
    """A copy in which objects allow only what they list, so that an undescribed field is found."""
    if isinstance(node, list):
        return [closed(item) for item in node]
    if not isinstance(node, dict):
        return node
    strict = {"additionalProperties": False} if "properties" in node else {}
    return strict | {key: closed(value) for key, value in node.items()}


class Description:
    def __init__(self, url, key=None):
        status, self.document = call(f"{url}/api/openapi.json", key=key)
        assert status == 200
        self.components = closed(self.document["components"])
        # By method and by the server's own pattern, whose parameter has no name.
        self.operations = {
            (method.upper(), re.sub(r"{\w+}", "{}", path)): operation
            for path, item in self.document["paths"].items()
            for method, operation in item.items()
            if method in ("get", "post")
        }

    def validate(self, value, schema):
        Draft202012Validator(closed(schema) | {"components": self.components}).validate(value)

    def check_request(self, route, body):
        described = self.operations[route].get("requestBody")
        if described:
            self.validate(body, described["content"]["application/json"]["schema"])
        else:
            assert not body, route

    def check_response(self, route, response):
        responses = self.operations[route]["responses"]
        described = responses.get(str(response.status), responses["default"])
        if "$ref" in described:
            described = self.components["responses"][described["$ref"].rpartition("/")[2]]
        kind = response.headers.get_content_type()
        value = json.loads(response.text) if kind == "application/json" else response.text
        self.validate(value, described["content"][kind]["schema"])

    def is_public(self, route):
        security = self.operations[route].get("security", self.document["security"])
        return security == [] or {} in security
