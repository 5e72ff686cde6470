export { AWKWARD_TITLES, numbered, writeBacklog as writeCatalog } from "./backlogs.ts";
