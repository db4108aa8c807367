"""The websocket of a comparison page, in this process."""

import json

from asgiref.testing import ApplicationCommunicator

from mlpie.site.asgi import application


class Socket(ApplicationCommunicator):
    def __init__(self, client, page):
        cookie = "; ".join(f"{name}={morsel.value}" for name, morsel in client.cookies.items())
        headers = [(b"host", b"localhost"), (b"cookie", cookie.encode())]
        super().__init__(
            application, {"type": "websocket", "path": f"/ws{page}", "headers": headers}
        )

    async def connect(self):
        await self.send_input({"type": "websocket.connect"})
        return (await self.receive_output(30))["type"] == "websocket.accept"

    async def say(self, **message):
        await self.send_input({"type": "websocket.receive", "text": json.dumps(message)})

    async def hear(self):
        return json.loads((await self.receive_output(30))["text"])
