"""A scripted model on loopback, which speaks Anthropic's Messages API and OpenAI's Responses API."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

TOKENS_IN, TOKENS_OUT = 20_000, 1_000


class Say(NamedTuple):
    text: str


class Shell(NamedTuple):
    command: str


class Refuse(NamedTuple):
    status: int
    error: dict
    headers: tuple = ()


class Hang(NamedTuple):
    pass


class Request(NamedTuple):
    headers: dict
    body: dict


class Model(ThreadingHTTPServer):
    """Answers each request with the next step of `script`, and repeats the last. A callable step is called first."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script = [Say("Done.")]
        self.requests = []
        self.fresh_tokens = {}
        self.closing = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def next_step(self, request):
        self.requests.append(request)
        step = self.script.pop(0) if len(self.script) > 1 else self.script[0]
        return step() if callable(step) else step

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """An agent that is ended hangs up in mid-answer."""


class _Handler(BaseHTTPRequestHandler):
    """Also the agents' proxy, and one that refuses: so they reach no other host."""

    def log_message(self, *_):
        pass

    def do_GET(self):
        self._send(404, "application/json", "{}")

    def do_CONNECT(self):
        self._send(403, "text/plain", "")

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        if self.path == "/oauth/token":
            return self._send(200, "application/json", json.dumps(self.server.fresh_tokens))
        dialect = {"messages": _messages, "responses": _responses}.get(self.path.split("?")[0].rpartition("/")[2])
        if not dialect:
            return self.do_GET()
        request = Request({name.lower(): value for name, value in self.headers.items()}, json.loads(body))
        step = self.server.next_step(request)
        if isinstance(step, Hang):
            return self.server.closing.wait()
        if isinstance(step, Refuse):
            answer = json.dumps({"type": "error", "error": step.error})
            return self._send(step.status, "application/json", answer, step.headers)
        events = dialect(step, request.body, len(self.server.requests))
        stream = "".join(f"event: {kind}\ndata: {json.dumps({'type': kind, **rest})}\n\n" for kind, rest in events)
        return self._send(200, "text/event-stream", stream)

    def _send(self, status, kind, text, headers=()):
        self.send_response(status)
        for name, value in (("Content-Type", kind), ("Content-Length", len(text.encode())), *headers):
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(text.encode())


def _messages(step, body, number):
    usage = {"input_tokens": TOKENS_IN, "output_tokens": 1}
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "content": [], "usage": usage}
    if isinstance(step, Say):
        block, delta, stop = {"type": "text", "text": ""}, {"type": "text_delta", "text": step.text}, "end_turn"
    else:
        block, stop = {"type": "tool_use", "id": f"toolu_{number}", "name": "Bash", "input": {}}, "tool_use"
        delta = {"type": "input_json_delta", "partial_json": json.dumps({"command": step.command})}
    yield "message_start", {"message": message | {"model": body["model"]}}
    yield "content_block_start", {"index": 0, "content_block": block}
    yield "content_block_delta", {"index": 0, "delta": delta}
    yield "content_block_stop", {"index": 0}
    yield "message_delta", {"delta": {"stop_reason": stop}, "usage": {"output_tokens": TOKENS_OUT}}
    yield "message_stop", {}


def _responses(step, body, number):
    if isinstance(step, Say):
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": step.text}]}
    else:
        arguments = json.dumps({"cmd": step.command})
        item = {"type": "function_call", "call_id": f"call_{number}", "name": "exec_command", "arguments": arguments}
    usage = {"input_tokens": TOKENS_IN, "output_tokens": TOKENS_OUT, "total_tokens": TOKENS_IN + TOKENS_OUT}
    yield "response.created", {"response": {"id": f"resp_{number}"}}
    yield "response.output_item.done", {"item": item | {"id": f"item_{number}"}}
    yield "response.completed", {"response": {"id": f"resp_{number}", "usage": usage}}
