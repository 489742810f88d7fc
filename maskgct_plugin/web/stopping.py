"""A stop with no traceback: every open request gets an answer, and every stream an end."""

import asyncio
import socket

import anyio
import uvicorn
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from maskgct_plugin.web.guard import refusal
from maskgct_plugin.web.worker import StoppingError, Worker

_GRACE_SECONDS = 1  # for answers that are on their way


class Stoppable:
    """The page's event streams and a stalled upload would otherwise never end."""

    def __init__(self, app: ASGIApp) -> None:
        self._app, self._open = app, set[anyio.CancelScope]()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        last: Message = {}

        async def send_noted(message: Message) -> None:
            nonlocal last
            await send(message)
            last = message

        with anyio.CancelScope() as request:
            self._open.add(request)
            try:
                await self._app(scope, receive, send_noted)
            except ClientDisconnect:  # in mid-upload; nobody is left to tell
                pass
            finally:
                self._open.discard(request)
        is_audio = scope["path"].startswith("/v1/")  # which must not seem whole
        if request.cancel_called and not last:
            await refusal(503, str(StoppingError()))(scope, receive, send)
        elif request.cancel_called and last.get("more_body", "status" in last) and not is_audio:
            await send({"type": "http.response.body"})
        return None

    def end_requests(self) -> None:
        for request in self._open:
            request.cancel()


class Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, app: Stoppable, worker: Worker) -> None:
        super().__init__(config)
        self._app, self._worker = app, worker

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._worker.stop()
        asyncio.get_running_loop().call_later(_GRACE_SECONDS, self._app.end_requests)
        await super().shutdown(sockets)
