import { once } from "node:events";
import { connect, createServer } from "node:net";

/** A loopback port that passes bytes on to `target` (HOST:PORT), until it is told to misbehave. */
export async function tcpProxy(target) {
  const sockets = new Set();
  let [requests, answers] = [true, true];
  let connections = 0;

  // A paused process does not answer a FIN either.
  const server = createServer({ allowHalfOpen: true, noDelay: true }, (near) => {
    connections++;
    const [host, port] = target.split(":");
    const far = connect({ host, port, noDelay: true });
    near.on("data", (bytes) => requests && far.write(bytes));
    far.on("data", (bytes) => answers && near.write(bytes));
    near.on("end", () => requests && far.end());
    far.on("close", () => answers && near.end());
    for (const socket of [near, far]) {
      sockets.add(socket);
      socket.on("error", () => undefined).on("close", () => sockets.delete(socket));
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  const cut = () => {
    for (const socket of sockets) socket.destroy();
    [requests, answers] = [true, true];
  };
  return {
    address: `127.0.0.1:${server.address().port}`,
    /** How many it has accepted. */
    connections: () => connections,
    /** Like a stopped process: it accepts connections, and nothing comes of them. */
    pause: () => ([requests, answers] = [false, false]),
    loseAnswers: () => (answers = false),
    /** Breaks every connection. New ones work. */
    cut,
    /** For new connections. */
    pointAt: (address) => (target = address),
    stop() {
      server.close();
      cut();
    },
  };
}
