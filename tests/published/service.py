"""A loopback server with made-up events, laid out as GWOSC's and Zenodo's replies are."""

import hashlib
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

ZENODO = "https://zenodo.org"
"""GWOSC's replies name the real host, for which GWCENSUS_ZENODO_URL then stands in."""


class Service:
    def __init__(self):
        self.catalogs, self.records, self.requests, self.busy = {}, {}, [], 0

    def publish(self, record, name, content):
        self.records.setdefault(record, {})[name] = content
        return f"{ZENODO}/api/records/{record}/files/{name}/content"

    def add(self, catalog, name, gps, version=1, searches=None, mass=(30, 20), runs=None):
        """`searches` has (p_astro, far) by name; `runs` has addresses by label, preferred first."""
        searches, runs = searches or {}, runs or {}
        event = {
            "commonName": name,
            "version": version,
            "catalog.shortName": catalog,
            "GPS": gps,
            "jsonurl": f"https://gwosc.org/eventapi/json/{catalog}/{name}/v{version}",
            "far": min((far for _, far in searches.values()), default=None),
            "p_astro": max((p for p, _ in searches.values()), default=None),
        }
        for body, value in enumerate(mass if runs else (None, None), 1):
            column = f"mass_{body}_source"
            event |= {
                column: value,
                f"{column}_lower": value and -0.5,
                f"{column}_upper": value and 1,
            }
        results = {
            f"{catalog}_{search}_{name}": {
                **{"pipeline_type": "search", "is_preferred": False, "data_url": ""},
                **{"waveform_family": "na", "p_astro": p_astro, "far": far},
            }
            for search, (p_astro, far) in searches.items()
        }
        for label, address in reversed(runs.items()):
            results[f"{catalog}_{name}_{label}_PE"] = {
                "pipeline_type": "pe",
                "is_preferred": label == next(iter(runs)),
                "date_added": "2025-08-26",
                "waveform_family": label,
                "data_url": address,
                "links": {"posterior-samples": "https://doi.org/10.5281/zenodo.6513631"},
            }
        self.catalogs.setdefault(catalog, {})[f"{name}-v{version}"] = event | {
            "parameters": results
        }

    def reply(self, path):
        match unquote(path).strip("/").split("/"):
            case ["eventapi", "json"]:
                return {name: {"description": ""} for name in self.catalogs}
            case ["eventapi", "json", catalog]:
                events = self.catalogs[catalog].items()
                return {"events": {k: {**e, "parameters": None} for k, e in events}}
            case ["eventapi", "json", catalog, name, version]:
                return {
                    "events": {f"{name}-{version}": self.catalogs[catalog][f"{name}-{version}"]}
                }
            case ["api", "records", record]:
                files = [
                    {"key": name, "size": len(data), "checksum": f"md5:{md5(data)}"}
                    for name, data in self.records[record].items()
                ]
                return {"id": int(record), "files": files}
            case ["api", "records", record, "files", name, "content"]:
                return self.records[record][name]
        raise KeyError(path)

    @contextmanager
    def serving(self):
        """Yield the environment variables that send gwcensus here."""
        service = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                service.requests.append(self.path)
                status, body = 200, b""
                try:
                    body = service.reply(self.path)
                except KeyError:
                    status = 404
                if service.busy:
                    status, service.busy = 429, service.busy - 1
                body = body if isinstance(body, bytes) else json.dumps(body).encode()
                self.send_response(status)
                self.send_header("Content-Length", str(len(body)))
                self.send_header("Retry-After", "0")
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_):
                pass

        with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
            self.address = f"http://127.0.0.1:{server.server_port}"
            try:
                names = "GWOSC_SERVER_URL", "GWCENSUS_ZENODO_URL"
                yield dict.fromkeys(names, self.address) | {"no_proxy": "127.0.0.1"}
            finally:
                server.shutdown()


def md5(data):
    return hashlib.md5(data).hexdigest()
