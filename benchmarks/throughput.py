"""Measure a run's throughput of model calls, against a local server with a fixed latency."""

import argparse
import json
import os
import subprocess
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from speed import HINDCAST


class Server(ThreadingHTTPServer):
    request_queue_size = 512
    latency: float
    spans: list[tuple[float, float]]


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Server

    def do_POST(self) -> None:
        start = time.perf_counter()
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        schema = body["response_format"]["json_schema"]["schema"]
        letters = schema["properties"]["shares"]["required"]
        message = {"content": json.dumps({"shares": dict.fromkeys(letters, 1 / len(letters))})}
        reply = json.dumps(
            {
                "choices": [{"message": message}],
                "usage": {"prompt_tokens": 1, "completion_tokens": 1},
            }
        )
        time.sleep(self.server.latency)
        self.send_response_only(200)
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply.encode())
        self.server.spans.append((start, time.perf_counter()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--latency", type=float, default=0.2, help="seconds")
    parser.add_argument("--concurrency", type=int, default=16)
    arguments = parser.parse_args()
    with Server(("127.0.0.1", 0), Handler) as server, tempfile.TemporaryDirectory() as home:
        server.latency, server.spans = arguments.latency, []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}/v1"
        Path(home, "hindcast.toml").write_text(
            f"[llm]\nbase_url = '{address}'\nconcurrency = {arguments.concurrency}"
        )
        command = [
            str(HINDCAST),
            "run",
            str(arguments.file),
            "--engine",
            "llm",
            "--model",
            "flat",
            "--home",
            home,
        ]
        subprocess.run(
            command,
            check=True,
            stdout=subprocess.DEVNULL,
            env=os.environ | {"OPENAI_API_KEY": "none"},
        )
        server.shutdown()
    elapsed = max(end for _, end in server.spans) - min(start for start, _ in server.spans)
    ideal = len(server.spans) * arguments.latency / arguments.concurrency
    print(
        f"{len(server.spans):,} calls, from the first request to the last reply: "
        f"{ideal / elapsed:.0%} of the ideal"
    )


if __name__ == "__main__":
    main()
