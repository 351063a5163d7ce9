"""A scripted model on the loopback interface, in the APIs of Anthropic, OpenAI and Google.

A script is a generator that yields tool calls and is sent the text that the model gets back.
A list of calls makes one message.
It yields a string to end a turn, and is then sent what starts the next. What it returns is the
model's last answer. A conversation follows the script that its first prompt names.
"""

import itertools
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class ToolCall(NamedTuple):
    name: str
    arguments: dict | str
    namespace: str | None = None


def prompt_for(script_name):
    return f"Follow the script <<{script_name}>>."


def strings_in(value):
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return "\n".join(map(strings_in, value))
    return value if isinstance(value, str) else ""


def anthropic_events(reply, number):
    message = {"id": f"m{number}", "type": "message", "role": "assistant", "model": "scripted"}
    usage = {"input_tokens": 1, "output_tokens": 1}
    yield {"type": "message_start", "message": message | {"content": [], "usage": usage}}
    for index, part in enumerate(reply):
        if isinstance(part, str):
            block, stop = {"type": "text", "text": ""}, "end_turn"
            delta = {"type": "text_delta", "text": part}
        else:
            stop = "tool_use"
            block = {"type": stop, "id": f"toolu_{number}_{index}", "name": part.name, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(part.arguments)}
        yield {"type": "content_block_start", "index": index, "content_block": block}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    yield {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage}
    yield {"type": "message_stop"}


def openai_item(part, call_id):
    if isinstance(part, str):
        content = [{"type": "output_text", "text": part}]
        return {"type": "message", "role": "assistant", "content": content}
    item = {"name": part.name, "call_id": call_id, "namespace": part.namespace}
    if isinstance(part.arguments, str):
        return item | {"type": "custom_tool_call", "input": part.arguments}
    return item | {"type": "function_call", "arguments": json.dumps(part.arguments)}


def openai_events(reply, number):
    items = [openai_item(part, f"call_{number}_{index}") for index, part in enumerate(reply)]
    for item in items:
        yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": {"id": f"r{number}", "output": items}}


def google_events(reply, number):
    parts = [
        {"text": part}
        if isinstance(part, str)
        else {"functionCall": {"name": part.name, "args": part.arguments}}
        for part in reply
    ]
    yield {"candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}]}


# By the field of a request that holds the conversation.
APIS = {"messages": anthropic_events, "input": openai_events, "contents": google_events}


def is_from_model(item):
    return item.get("role") in ("assistant", "model") or item.get("type", "").endswith("_call")


class Model(ThreadingHTTPServer):
    """`scripts` maps a name to a function that takes the opening text and returns a script."""

    def __init__(self, scripts):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.scripts = scripts
        self.started, self.finished, self.failures = [], [], []
        self._running = {}
        self._numbers = itertools.count()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def events_for(self, request):
        [(field, events)] = [each for each in APIS.items() if each[0] in request]
        items = request[field]
        own = [index for index, item in enumerate(items) if is_from_model(item)]
        opening = strings_in(items[: own[0]] if own else items)
        name = "".join(re.findall(r"<<(\w+)>>", opening)[-1:])
        # A client also asks for titles and summaries, but offers no tools for those.
        has_tools = request.get("tools") or items[0].get("type") == "additional_tools"
        reply = "Nothing to add."
        if has_tools and name in self.scripts:
            if not own:
                self.started.append(name)
                self._running[name] = self.scripts[name](opening)
            reply = self._step(name, strings_in(items[own[-1] + 1 :]) if own else None)
        return list(events(reply if isinstance(reply, list) else [reply], next(self._numbers)))

    def _step(self, name, result):
        print(f"--- {name} got:\n{result and result[:1500]}", flush=True)
        try:
            return self._running[name].send(result)
        except StopIteration as end:
            self.finished.append(name)
            return end.value or "Done."
        except Exception as failure:
            self.failures.append(failure)
            return "The script has failed."


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if "count" in self.path:
            kind, body = "application/json", '{"input_tokens": 1, "totalTokens": 1}'
        elif ":generateContent" in self.path:
            kind, body = "application/json", json.dumps(self.server.events_for(request)[0])
        else:
            kind, body = "text/event-stream", ""
            for event in self.server.events_for(request):
                body += f"event: {event['type']}\n" if "type" in event else ""
                body += f"data: {json.dumps(event)}\n\n"
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass
