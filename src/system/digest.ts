// The one SHA-256. It runs in JavaScript: Web Crypto cannot serve rules that do not wait, and loading `node:crypto`
// takes as long as hashing several megabytes here.
import { SHA256 } from "@stablelib/sha256";
import { encode, escapeUnicode } from "./text.ts";

/** Shared, since making its buffers takes longer than hashing a short text. */
const hash = new SHA256();
const HEX = Array.from({ length: 256 }, (_, byte) => byte.toString(16).padStart(2, "0"));

function sha256OfParts(parts: readonly (string | Uint8Array)[]): string {
  hash.reset();
  for (const part of parts) hash.update(typeof part === "string" ? encode(part) : part);
  return hash.digest().reduce((text, byte) => text + HEX[byte], "");
}

export function sha256Hex(data: string | Uint8Array): string {
  return sha256OfParts([data]);
}

export function digest(data: string | Uint8Array): string {
  return `sha256:${sha256Hex(data)}`;
}

/** JSON byte for byte as Go's `encoding/json` writes it, on which the format's digests are defined. */
export function goJson(value: unknown): string {
  return escapeUnicode(JSON.stringify(value), /[<>&\u2028\u2029]/g);
}

/** Digests a domain name and then each file's name and content, each preceded by its 64-bit length. */
export function framedDigest(domain: string, files: ReadonlyMap<string, string>): string {
  const framed = [domain, ...[...files.keys()].sort().flatMap((name) => [name, files.get(name)!])].flatMap(
    (part) => {
      const [length, bytes] = [new Uint8Array(8), encode(part)];
      new DataView(length.buffer).setBigUint64(0, BigInt(bytes.length));
      return [length, bytes];
    },
  );
  return `sha256:${sha256OfParts(framed)}`;
}
