import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';

function delayed(from: Socket, to: Socket, ms: number): void {
  // Timers of one length fire in order. SSH's own windows bound what is held here.
  from.on('data', (chunk) => setTimeout(() => to.write(chunk), ms));
  from.on('end', () => setTimeout(() => to.end(), ms));
  from.on('error', () => to.destroy());
}

/** A loopback port that leads to another, `roundTripMs` away. */
export async function delayingRelay(port: number, roundTripMs: number) {
  const server = createServer({ noDelay: true, allowHalfOpen: true }, (near) => {
    const far = connect({ host: '127.0.0.1', port, noDelay: true, allowHalfOpen: true });
    delayed(near, far, roundTripMs / 2);
    delayed(far, near, roundTripMs / 2);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { port: (server.address() as AddressInfo).port, close: () => void server.close() };
}
