import { type ParseError, printParseErrorCode } from "jsonc-parser";

/** A JSON syntax error in words, such as "comma expected". */
export function errorWords({ error }: ParseError): string {
  return printParseErrorCode(error).replace(/\B[A-Z]/g, " $&").toLowerCase();
}
