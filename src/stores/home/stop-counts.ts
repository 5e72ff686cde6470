import { contract } from "../../../gen/records/stop-count.ts";
import type { StopCount } from "../../../gen/types.ts";
import { ensureFolder, removeTree, replaceFile } from "../../system/durable.ts";
import type { Workspace } from "../../system/workspace.ts";
import { readDocument } from "../codec/documents.ts";
import { Folder } from "../codec/folder.ts";

/** How often the stop hook has held one session. */
export class StopCounter {
  private readonly folder: Folder;
  private readonly name: string;

  constructor(private readonly ws: Workspace, sessionId: string) {
    this.folder = new Folder(ws, ws.statePath("stops"));
    this.name = `${sessionId}.json`;
  }

  read(): StopCount | undefined {
    const info = this.folder.probe(this.name);
    return info && readDocument(this.folder, contract, this.name, info);
  }

  write(count: StopCount): void {
    ensureFolder(this.ws, this.folder.dir);
    replaceFile(this.ws, this.folder.absolute(this.name), `${JSON.stringify(count)}\n`);
  }

  reset(): void {
    removeTree(this.ws, this.folder.absolute(this.name));
  }
}
