"""CHALET's client mode: each connection gets an environment. docs/house.md has the protocol."""

import asyncio
import base64
import contextlib
import itertools
import json
import socket
from typing import Any

import numpy as np

from sgnrelated.house.envs import ACTIONS, HouseEnv
from sgnutils.checked import not_among

MOST_BYTES, MOST_CLIENTS, _SECONDS = 65_536, 32, 10  # the last, for a message that has begun
_CALLS = ("reset", "step", "state", "add", "remove", "replace")


def _framed(message: dict[str, Any]) -> bytes:
    content = json.dumps(message, default=_packed).encode()
    return len(content).to_bytes(4, "big") + content


def _packed(array: np.ndarray) -> Any:
    if isinstance(array, np.generic):
        return array.item()
    content = base64.b64encode(array.tobytes()).decode()
    return {"dtype": array.dtype.str, "shape": array.shape, "base64": content}


def _unpacked(entry: dict[str, Any]) -> Any:
    if "base64" not in entry:
        return entry
    return np.frombuffer(base64.b64decode(entry["base64"]), entry["dtype"]).reshape(entry["shape"])


def _answer(env: HouseEnv, message: Any) -> dict[str, Any]:
    if not isinstance(message, dict):
        raise ValueError('a message is a JSON object, such as {"call": "reset"}')
    if (call := message.pop("call", None)) not in _CALLS:
        raise not_among("call", call, _CALLS)
    if call == "reset":
        return {"observation": env.reset(seed=message.pop("seed", None), options=message)[0]}
    if not hasattr(env.game, "house"):
        raise ValueError("there is no house yet: call reset")
    if call != "step":
        return {"result": getattr(env.house, call)(**message)}
    if (action := message.pop("action", None)) not in ACTIONS or message:
        raise ValueError(f"step takes only an action, one of {', '.join(ACTIONS)}")
    names = "observation", "reward", "terminated", "truncated", "info"
    return dict(zip(names, env.step(ACTIONS.index(action)), strict=True))


def _reply(env: HouseEnv, content: bytes) -> dict[str, Any]:
    echo = {}
    try:
        if isinstance(message := json.loads(content), dict) and "id" in message:
            echo["id"] = message.pop("id")
        return _answer(env, message) | echo
    except Exception as error:  # whatever it was, it is this client's alone
        return {"error": str(error)[:500]} | echo


async def serve(host: str, port: int, **arguments: Any) -> None:
    """Until it is interrupted. `arguments` are those of House-v0."""
    HouseEnv(**arguments).reset()  # so that a fault shows here, and not at a client
    clients: set[Any] = set()

    async def talk(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        env, fault = HouseEnv(**arguments), f"the server has {MOST_CLIENTS} clients already"
        clients.add(writer)
        with contextlib.closing(writer), contextlib.suppress(OSError, EOFError):
            welcome = len(clients) <= MOST_CLIENTS
            while welcome:
                first = await reader.readexactly(1)  # between messages, a client may think
                async with asyncio.timeout(_SECONDS):
                    size = int.from_bytes(first + await reader.readexactly(3), "big")
                    if size > MOST_BYTES:
                        fault = f"a message has at most {MOST_BYTES:,} bytes, not {size:,}"
                        break
                    content = await reader.readexactly(size)
                writer.write(_framed(_reply(env, content)))
                await writer.drain()
            writer.write(_framed({"error": fault}))
            # To close with bytes unread would reset the connection, and lose the error.
            async with asyncio.timeout(_SECONDS):
                writer.write_eof()
                while await reader.read(MOST_BYTES):
                    pass
        clients.remove(writer)

    async with await asyncio.start_server(talk, host, port) as server:
        print("Listening on {}:{}".format(*server.sockets[0].getsockname()), flush=True)
        await server.serve_forever()


class Client(contextlib.AbstractContextManager):
    """`client("step", action="interact")` sends one message, and returns the reply."""

    def __init__(self, port: int = 11000, host: str = "127.0.0.1") -> None:
        self._socket = socket.create_connection((host, port))
        self._received, self._ids = bytearray(), itertools.count()

    def __call__(self, call: str, **arguments: Any) -> dict[str, Any]:
        self._socket.sendall(_framed({"call": call, **arguments, "id": (own := next(self._ids))}))
        while (reply := self._next_reply()).pop("id", own) != own:
            pass  # the reply to a call that was interrupted
        if "error" in reply:
            raise ValueError(reply["error"])
        return reply

    def _next_reply(self) -> dict[str, Any]:
        """Bytes stay in the buffer until their message is whole, so an interrupt loses none."""
        received = self._received
        while len(received) < (end := 4 + int.from_bytes(received[:4], "big")):
            if not (more := self._socket.recv(MOST_BYTES)):
                raise ConnectionError("the server has closed the connection")
            received += more
        content, self._received = received[4:end], received[end:]
        return json.loads(content, object_hook=_unpacked)

    def __exit__(self, *error: Any) -> None:
        self._socket.close()
