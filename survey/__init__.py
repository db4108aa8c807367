"""The comparison page and its websocket, and the studies that use them."""
