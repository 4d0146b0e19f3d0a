import { once } from "node:events";
import { connect, createServer } from "node:net";

/**
 * A loopback port that passes bytes on to `target` (HOST:PORT), until it is told to misbehave. `tap` gets the
 * two sockets of each connection, and may return an `onRequest` and an `onAnswer` that do the passing on.
 */
export async function tcpProxy(target, tap = () => ({}), at = { host: "127.0.0.1", port: 0 }) {
  const sockets = new Set();
  let [requests, answers] = [true, true];
  let refusing = false;
  let connections = 0;

  // A paused process does not answer a FIN either.
  const server = createServer({ allowHalfOpen: true, noDelay: true }, (near) => {
    if (refusing) return void near.destroy();
    connections++;
    const [host, port] = target.split(":");
    const far = connect({ host, port, noDelay: true });
    const { onRequest = (bytes) => far.write(bytes), onAnswer = (bytes) => near.write(bytes) } = tap(
      near,
      far,
    );
    near.on("data", (bytes) => requests && onRequest(bytes));
    far.on("data", (bytes) => answers && onAnswer(bytes));
    near.on("end", () => requests && far.end());
    far.on("close", () => answers && near.end());
    for (const socket of [near, far]) {
      sockets.add(socket);
      socket.on("error", () => undefined).on("close", () => sockets.delete(socket));
    }
  });
  await once(server.listen(at), "listening");

  const cut = () => {
    for (const socket of sockets) socket.destroy();
    [requests, answers, refusing] = [true, true, false];
  };
  return {
    address: `${at.host}:${server.address().port}`,
    /** How many it has accepted. */
    connections: () => connections,
    /** Like a stopped process: it accepts connections, and nothing comes of them. */
    pause: () => ([requests, answers] = [false, false]),
    loseAnswers: () => (answers = false),
    /** Breaks every connection, and new ones too. */
    refuse() {
      cut();
      refusing = true;
    },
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
