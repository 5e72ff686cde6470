import { contract } from "../../../gen/records/approval-request.ts";
import type { Home } from "./home.ts";

/** When `finish` was last refused for want of an approval. */
export function approvalRequestedAt(home: Home, key: string): string | undefined {
  return home.read(`approval-requests/${key}.json`, contract)?.at;
}

export function requestApproval(home: Home, key: string): void {
  home.write(`approval-requests/${key}.json`, { at: home.ws.system.now() });
}
