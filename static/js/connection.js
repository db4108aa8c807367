// The connection to the server: a websocket while there is one, and HTTP otherwise.
// The server ignores a repeat, so a message is simply sent until it is answered.

const REPLY_MS = 3000;
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export class Connection {
  #socket = null;
  #expected = new Map();
  #lastId = 0;

  // onReply(reply) hears every reply and push; onTrouble(down) whether the server is unreachable,
  // or 507 if its disk is full.
  constructor(csrf, onReply, onTrouble) {
    Object.assign(this, { csrf, onReply, onTrouble, eager: false });
    this.#keepSocket();
    this.#keepPolling();
  }

  async send(content) {
    const id = ++this.#lastId;
    const text = JSON.stringify({ ...content, id });
    for (;;) {
      const reply = await (this.#socket ? this.#overSocket(id, text) : this.#overHttp(text));
      if (reply) return reply;
      await pause(this.#socket ? 0 : 300);
    }
  }

  #overSocket(id, text) {
    const socket = this.#socket;
    return new Promise((resolve) => {
      // A proxy may accept the socket and then swallow what is sent.
      const timer = setTimeout(() => this.#drop(socket), REPLY_MS);
      this.#expected.set(id, (reply) => {
        clearTimeout(timer);
        this.#expected.delete(id);
        resolve(reply);
      });
      socket.send(text);
    });
  }

  async #overHttp(body) {
    try {
      const response = await fetch(location.pathname, {
        method: "POST",
        body,
        headers: { "Content-Type": "application/json", "X-CSRFToken": this.csrf },
        signal: AbortSignal.timeout(4 * REPLY_MS),
      });
      // Signed out, or the run is gone: the page itself will say which.
      if (response.redirected || [403, 404].includes(response.status)) {
        location.reload();
        return new Promise(() => {});
      }
      if (response.status === 429) {
        await pause(1000 * response.headers.get("Retry-After"));
        return null;
      }
      if (response.status === 507) {
        this.onTrouble(507);
        await pause(REPLY_MS);
        return null;
      }
      if (!response.ok) throw new Error(response.statusText);
      return this.#hear(await response.json());
    } catch {
      this.onTrouble(true);
      return null;
    }
  }

  #hear(reply) {
    this.onTrouble(false);
    this.onReply(reply);
    return reply;
  }

  #drop(socket) {
    socket.close();
    if (this.#socket !== socket) return;
    this.#socket = null;
    for (const settle of this.#expected.values()) settle(null);
  }

  async #keepSocket() {
    const address = `${location.origin.replace("http", "ws")}/ws${location.pathname}`;
    for (let failures = 0; ; failures++) {
      await new Promise((closed) => {
        const socket = new WebSocket(address);
        socket.onmessage = (event) => {
          const reply = this.#hear(JSON.parse(event.data));
          this.#socket = socket; // The server speaks first, which proves that the socket works.
          failures = 0;
          this.#expected.get(reply.ack ?? reply.refused)?.(reply);
        };
        socket.onclose = () => closed(this.#drop(socket));
      }).catch(() => {});
      await pause(Math.min(500 * 2 ** failures, 15000) * (0.5 + Math.random()));
    }
  }

  // Without a socket nothing is pushed, so look: often while the page waits, else now and then.
  async #keepPolling() {
    for (let tick = 1; ; tick++) {
      await pause(400);
      if (!this.#socket && (this.eager || tick % 8 === 0)) await this.#overHttp('{"action":"look"}');
    }
  }
}
