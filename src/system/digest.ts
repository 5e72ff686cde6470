import { encode as toHex } from "@stablelib/hex";
import { hash as sha256 } from "@stablelib/sha256";
import { encode, escapeUnicode } from "./text.ts";

/** Loading the native hash costs as much as hashing this many bytes in JavaScript, and most commands hash far less. */
const NATIVE_BREAK_EVEN = 256 * 1024;

export function sha256Hex(data: string | Uint8Array): string {
  if (data.length > NATIVE_BREAK_EVEN) return process.getBuiltinModule("node:crypto").hash("sha256", data);
  return toHex(sha256(typeof data === "string" ? encode(data) : data), true);
}

export function digest(data: string | Uint8Array): string {
  return `sha256:${sha256Hex(data)}`;
}

/** The same digest, for callers that can wait: Web Crypto is native and costs nothing to load. */
export async function digestLater(text: string): Promise<string> {
  return `sha256:${toHex(new Uint8Array(await crypto.subtle.digest("SHA-256", encode(text))), true)}`;
}

/** JSON byte for byte as Go's `encoding/json` writes it, on which the format's digests are defined. */
export function goJson(value: unknown): string {
  return escapeUnicode(JSON.stringify(value), /[<>&\u2028\u2029]/g);
}

/** Digests a domain name and then each file's name and content, each preceded by its 64-bit length. */
export function framedDigest(domain: string, files: ReadonlyMap<string, string>): string {
  const hash = process.getBuiltinModule("node:crypto").createHash("sha256");
  const length = new DataView(new ArrayBuffer(8));
  for (const part of [domain, ...[...files.keys()].sort().flatMap((name) => [name, files.get(name)!])]) {
    const bytes = encode(part);
    length.setBigUint64(0, BigInt(bytes.length));
    hash.update(length).update(bytes);
  }
  return `sha256:${hash.digest("hex")}`;
}
