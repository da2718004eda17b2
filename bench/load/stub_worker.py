"""Stands in for `joust-worker`, and generates nothing: it answers `:predict` with canned replies.

An answer has the fields and the size of a real worker's. The stub shares the machine with the
server under test, so it spends no time on parsing.
"""

import json
import random
import select
import socket
import sys
import threading
import time

STALL_MARK = "[stall]"  # A conversation with this in it waits, as behind an overloaded GPU.
STALL_SECONDS = 2
CANDIDATES, PROMPT_BYTES, REWARD_PROMPT_BYTES = 8, 2000, 1000
SENTENCE = "She folds the map along its old creases, and looks out at the rain on the harbour. "


def canned_response() -> bytes:
    texts = [(SENTENCE * 3)[: random.randrange(60, 240)] for _ in range(CANDIDATES)]
    prediction = {
        "model_input": (SENTENCE * 40)[:PROMPT_BYTES],
        "reward_input": (SENTENCE * 40)[:REWARD_PROMPT_BYTES],
        "model_output": texts[0],
        "candidates": [
            {"text": text, "reward": -random.random(), "tokens": 40, "finish_reason": "stop"}
            for text in texts
        ],
        "input_tokens": PROMPT_BYTES // 4,
        "output_tokens": 40 * CANDIDATES,
        "cached_tokens": 0,
        "yielded_seconds": 0.0,
    }
    body = json.dumps(prediction).encode()
    head = b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n"
    return head % len(body) + body


def is_whole(message: bytes) -> bool:
    """For a request or a response that states its length."""
    end = message.find(b"\r\n\r\n")
    if end < 0:
        return False
    length = message[: end + 2].lower().partition(b"content-length:")[2].partition(b"\r")[0]
    return len(message) >= end + 4 + int(length)


def answer(connection: socket.socket, responses: list[bytes]) -> None:
    mark, request = STALL_MARK.encode(), b""
    with connection:
        while piece := connection.recv(1 << 16):
            request += piece
            if is_whole(request):
                if mark in request:
                    time.sleep(STALL_SECONDS)
                connection.sendall(random.choice(responses))
                request = b""


def serve(listener: socket.socket) -> None:
    responses = [canned_response() for _ in range(64)]
    while True:
        threading.Thread(target=answer, args=(listener.accept()[0], responses), daemon=True).start()


def main() -> None:
    listener = socket.create_server(("127.0.0.1", 0), backlog=4096)
    threading.Thread(target=serve, args=(listener,), daemon=True).start()
    print(json.dumps({"log": "This worker is a stub, and generates nothing."}))
    print(json.dumps({"listening": f"http://127.0.0.1:{listener.getsockname()[1]}"}), flush=True)
    # As a real one does, it sends heartbeats, and ends with the server.
    while not select.select([sys.stdin], [], [], 1)[0]:
        print(flush=True)


if __name__ == "__main__":
    main()
