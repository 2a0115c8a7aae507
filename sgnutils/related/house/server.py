"""CHALET's client mode: each connection gets an environment. docs/house.md has the protocol."""

import asyncio
import base64
import contextlib
import json
import socket
from typing import Any

import numpy as np

from sgnutils.checked import not_among
from sgnutils.related.house.envs import ACTIONS, HouseEnv

MOST_BYTES, MOST_CLIENTS, _SECONDS = 65_536, 32, 10  # the last, for a message that has begun
_CALLS = ("reset", "step", "state", "add", "remove", "replace")


def _framed(message: dict[str, Any]) -> bytes:
    content = json.dumps(message, default=_packed).encode()
    return len(content).to_bytes(4, "big") + content


def _packed(array: np.ndarray) -> dict[str, Any]:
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
                if (size := int.from_bytes(await reader.readexactly(4), "big")) > MOST_BYTES:
                    fault = f"a message has at most {MOST_BYTES:,} bytes, not {size:,}"
                    break
                content = await asyncio.wait_for(reader.readexactly(size), _SECONDS)
                try:
                    reply = _answer(env, json.loads(content))
                except Exception as error:  # whatever it was, it is this client's alone
                    reply = {"error": str(error)[:500]}
                writer.write(_framed(reply))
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
        self._replies = self._socket.makefile("rb")

    def __call__(self, call: str, **arguments: Any) -> dict[str, Any]:
        self._socket.sendall(_framed({"call": call, **arguments}))
        if not (size := int.from_bytes(self._replies.read(4), "big")):
            raise ConnectionError("the server has closed the connection")
        if "error" in (reply := json.loads(self._replies.read(size), object_hook=_unpacked)):
            raise ValueError(reply["error"])
        return reply

    def __exit__(self, *error: Any) -> None:
        self._replies.close()
        self._socket.close()
