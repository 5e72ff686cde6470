import fc from "fast-check";
import { trim } from "../../src/system/text.ts";

const TRAPS = String
  .raw`no on y ~ null 1e3 e3 0o7 0x1F 1_000 1:30 .inf .nan 2031-04-05 << = --- ... ? - : # " ' \ % @ & * ! | > [ ] { } , _ <b> &amp; 1. [x](y) +`
  .split(" ").concat([
    "`",
    "```",
    " ",
    "  ",
    "\t",
    "\n",
    "\n\n",
    "\r",
    "\r\n",
    "\x01",
    "\x1b[2J",
    "\x7f",
    "\x85",
    "\xa0",
    "\u2028",
    "\ufeff",
    "\uffff",
    "—日本😀",
  ]);

/** Trimmed, non-empty, NUL-free text that is full of what YAML, Markdown and terminals take for syntax. */
export const awkwardText = fc
  .array(
    fc.oneof(
      { weight: 4, arbitrary: fc.constantFrom(...TRAPS) },
      fc.string({ unit: "binary", maxLength: 3 }),
      fc.string({ maxLength: 4 }),
    ),
    { minLength: 1, maxLength: 8 },
  )
  .map((parts) => trim(parts.join("").replaceAll("\0", "")))
  .filter(Boolean);
