// What a Kubernetes Service does for the webhooks: one address, which leads to a replica that is alive.
import { once } from "node:events";
import { connect, createServer } from "node:net";

export async function aBalancer(addresses) {
  const sockets = new Set();
  let turn = 0;
  const track = (socket) => {
    sockets.add(socket);
    return socket.on("error", () => undefined).on("close", () => sockets.delete(socket));
  };

  async function pass(caller) {
    for (let tries = 0; tries < addresses.length; tries++) {
      const [host, port] = addresses[turn++ % addresses.length].split(":");
      const replica = track(connect({ host, port: Number(port), noDelay: true }));
      if (!(await once(replica, "connect").catch(() => false))) continue;
      caller.on("close", () => replica.destroy()).pipe(replica);
      replica.on("close", () => caller.destroy()).pipe(caller);
      return;
    }
    caller.destroy();
  }

  const server = createServer({ noDelay: true }, (caller) => void pass(track(caller)));
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    address: `127.0.0.1:${server.address().port}`,
    stop() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}
