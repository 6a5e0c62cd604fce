"""The far end of OTLP over HTTP, on loopback. It decodes what it is sent with the protocol's own classes."""

import threading
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import ExportMetricsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest


def attributes(message):
    return {pair.key: getattr(pair.value, pair.value.WhichOneof("value")) for pair in message.attributes}


@dataclass
class Span:
    name: str
    id: bytes
    parent: bytes
    trace: str
    service: str
    attributes: dict
    links: list


class Collector:
    def __init__(self):
        self.url, self.bodies, self.spans, self.metrics = "", [], [], {}

    def receive(self, path, body):
        self.bodies.append(body)
        if path == "/v1/traces":
            for resource in ExportTraceServiceRequest.FromString(body).resource_spans:
                service = attributes(resource.resource)["service.name"]
                self.spans += [
                    Span(s.name, s.span_id, s.parent_span_id, s.trace_id.hex(), service, attributes(s), [*s.links])
                    for scope in resource.scope_spans
                    for s in scope.spans
                ]
        else:
            for resource in ExportMetricsServiceRequest.FromString(body).resource_metrics:
                for metric in (metric for scope in resource.scope_metrics for metric in scope.metrics):
                    self.metrics[metric.name] = getattr(metric, metric.WhichOneof("data")).data_points

    def named(self, name, trace=None):
        return [span for span in self.spans if span.name == name and trace in (None, span.trace)]

    def ancestry(self, span):
        """From the root down, each span's process and name."""
        parents = [parent for parent in self.spans if parent.id == span.parent]
        return [*(self.ancestry(parents[0]) if parents else ()), (span.service, span.name)]


@contextmanager
def collecting():
    collector = Collector()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            collector.receive(self.path, self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(200)
            self.end_headers()

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        collector.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield collector
        server.shutdown()
