"""The page that asks "Which is easier to understand?", over a websocket or plain HTTP."""
