/**
 * Lets so many callers go on in each turn of the event loop, in the order that they came. When hundreds of
 * hosts have work at the same moment, keys and answers are then still heard in between.
 */
export function turns(perTurn: number): () => Promise<void> {
  const waiting: (() => void)[] = [];
  let taken = 0;

  function nextTurn(): void {
    const next = waiting.splice(0, perTurn);
    taken = next.length;
    if (taken > 0) setImmediate(nextTurn);
    for (const go of next) go();
  }

  return () => {
    if (taken >= perTurn) return new Promise((resolve) => waiting.push(resolve));
    if (taken++ === 0) setImmediate(nextTurn);
    return Promise.resolve();
  };
}
