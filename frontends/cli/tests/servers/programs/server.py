"""A server that says how it was started."""

import json
import sys
from importlib.metadata import distributions


def about():
    packages = sorted(package.name for package in distributions())
    return {"file": __file__, "args": sys.argv[1:], "runtime": sys.executable, "packages": packages}


METHODS = {
    "initialize": lambda params: {
        "protocolVersion": params["protocolVersion"],
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "made", "version": "0"},
    },
    "tools/list": lambda _: {"tools": [{"name": "about", "inputSchema": {"type": "object"}}]},
    "tools/call": lambda _: {"content": [{"type": "text", "text": json.dumps(about())}]},
}


def main():
    for request in map(json.loads, sys.stdin):
        if method := METHODS.get(request["method"]):
            answer = {"result": method(request.get("params"))}
        else:
            answer = {"error": {"code": -32601, "message": "unknown method"}}
        if "id" in request:
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer}), flush=True)


if __name__ == "__main__":
    main()
