import { createHash } from "node:crypto";

/** A repeatable stand-in for `Math.random`. */
export function seeded(seed) {
  let count = 0;
  return () => createHash("sha256").update(`${seed} ${count++}`).digest().readUInt32BE() / 2 ** 32;
}

export const oneOf = (random, values) => values[Math.floor(random() * values.length)];

/** Gives a function that keeps `most` values of any list. */
export function sampler(seed, most) {
  const random = seeded(seed);
  return (values) =>
    values.map((value) => [random(), value]).sort(([a], [b]) => a - b).slice(0, most).map(([, it]) => it);
}
