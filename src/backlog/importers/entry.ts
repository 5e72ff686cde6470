// The files of a source. Each is read once, however many importers look at it.
import path from "path-browserify";
import { inputName, readInput } from "../../system/input.ts";
import { LIMITS, tooLarge } from "../../system/limits.ts";
import { decode, sortedBy, withoutBom } from "../../system/text.ts";
import type { Workspace } from "../../system/workspace.ts";

const MOST_BYTES = LIMITS.catalogBytes;

/** Plain text with LF line ends, however it was saved. */
export function tidy(text: string): string {
  return withoutBom(text).replace(/\r*\n|\r/g, "\n").replaceAll("\0", "\ufffd").toWellFormed();
}

/** A file or a folder. */
export class Entry {
  private content?: string;
  private listing?: Map<string, Entry>;

  private constructor(
    private readonly ws: Workspace,
    /** Absolute, or `-` for stdin. */
    private readonly file: string,
    /** Its path in a message. */
    readonly label: string,
    readonly kind: "file" | "folder" | "link",
  ) {}

  static at(ws: Workspace, given: string): Entry {
    const file = given === "-" ? given : ws.resolveFile(given);
    // Stat `file/.` to follow a symlink without resolving it, which would fail for a pipe such as /dev/fd/63.
    const isFolder = given !== "-" && ws.disk.stat(`${file}/.`)?.isDirectory;
    return new Entry(ws, file, inputName(given), isFolder ? "folder" : "file");
  }

  get name(): string {
    return path.basename(this.file);
  }

  /** In milliseconds. */
  get modified(): number {
    return this.ws.disk.stat(this.file)?.mtime?.getTime() ?? 0;
  }

  /** The folder that holds it. */
  get parent(): Entry | undefined {
    const folder = path.dirname(this.file);
    return folder === this.file
      ? undefined
      : new Entry(this.ws, folder, path.join(this.label, ".."), "folder");
  }

  /** Needs no listing, which a folder above the project may not allow. */
  holds(name: string): boolean {
    return !!this.ws.disk.stat(`${this.file}/${name}`);
  }

  liesIn(folderName: string): boolean {
    return path.basename(path.dirname(this.file)) === folderName;
  }

  get text(): string {
    if (this.content !== undefined) return this.content;
    const text = tidy(this.read());
    // Editors differ over spaces at the ends of lines, and in Markdown they mean next to nothing.
    return this.content = /\.md$/i.test(this.name)
      ? text.split("\n").map((line) => line.trimEnd()).join("\n")
      : text;
  }

  /** What a folder holds, in order of name. Symlinks are listed, and never followed. */
  get children(): Entry[] {
    return [...this.entries().values()];
  }

  /** The file at a path below this folder, in any letter case. */
  fileAt(place: string): Entry | undefined {
    const entry = this.find(place);
    return entry?.kind === "file" ? entry : undefined;
  }

  folderAt(place: string): Entry | undefined {
    const entry = this.find(place);
    return entry?.kind === "folder" ? entry : undefined;
  }

  /** Everything below this folder that is not a folder itself, but for hidden files. */
  descendants(): Entry[] {
    return this.children.filter(({ name }) => !name.startsWith("."))
      .flatMap((child) => child.kind === "folder" ? child.descendants() : [child]);
  }

  /** The file and line of `text` in what has been read, looking from `near` on before anywhere else. */
  locate(text: string, near: string): string | undefined {
    const read = this.filesRead();
    const [, label, line] = /^(.*):(\d+)$/s.exec(near) ?? [];
    for (const [file, first] of [
      ...read.filter((it) => it.label === label).map((it) => [it, Number(line) - 1] as const),
      ...read.map((it) => [it, 0] as const),
    ]) {
      const index = file.text.split("\n").findIndex((row, number) => number >= first && row.includes(text));
      if (index >= 0) return `${file.label}:${index + 1}`;
    }
  }

  find(place: string): Entry | undefined {
    return place.split("/").reduce<Entry | undefined>(
      (folder, name) =>
        folder?.entries().get(name)
          ?? folder?.children.find((it) => it.name.toLowerCase() === name.toLowerCase()),
      this,
    );
  }

  private filesRead(): Entry[] {
    return this.content === undefined
      ? [...this.listing?.values() ?? []].flatMap((child) => child.filesRead())
      : [this];
  }

  private read(): string {
    if (this.file === "-" || !this.ws.disk.stat(this.file)?.isFile) {
      return readInput(this.ws, this.file, MOST_BYTES);
    }
    const bytes = this.ws.disk.read(this.file, MOST_BYTES);
    if (!bytes) throw tooLarge(this.label, MOST_BYTES);
    // Windows PowerShell saves a command's output as UTF-16, with a byte-order mark.
    const encoding = { "255,254": "utf-16le", "254,255": "utf-16be" }[bytes.subarray(0, 2).join()];
    return encoding ? new TextDecoder(encoding).decode(bytes) : decode(bytes, this.label);
  }

  private entries(): Map<string, Entry> {
    const listed = () =>
      this.kind === "folder" ? sortedBy(this.ws.disk.list(this.file), ({ name }) => name) : [];
    return this.listing ??= new Map(
      listed().map(({ name, isFile, isDirectory }) => [
        name,
        new Entry(
          this.ws,
          `${this.file}/${name}`,
          path.join(this.label, name),
          isFile ? "file" : isDirectory ? "folder" : "link",
        ),
      ]),
    );
  }
}
