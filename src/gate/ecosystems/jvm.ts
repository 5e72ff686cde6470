// Maven and Gradle write JUnit XML unasked.
import { type Ecosystem, named, type Project } from "./ecosystem.ts";
import type { Result } from "./report.ts";

const REPORT = /^(.*?)(?:target\/(?:surefire|failsafe)-reports|build\/test-results)\//;
const COMPILER_ERROR =
  /^(?:\[ERROR\] |e: (?:file:\/\/)?)?(\/\S+\.(?:java|kt)):(?:\[\d+,\d+\]|\d+:(?:\d+| error:)) (.*)/gm;
const GRADLE_FILES = ["settings.gradle", "settings.gradle.kts", "build.gradle", "build.gradle.kts"];

function suite(project: Project): string | undefined {
  if (project.has("pom.xml")) return project.has("mvnw") ? "./mvnw test" : "mvn test";
  if (GRADLE_FILES.some(project.has)) return project.has("gradlew") ? "./gradlew test" : "gradle test";
}

function read(output: string): Result[][] {
  if (!/COMPILATION ERROR|Compilation (?:failed|failure|error)/.test(output)) return [];
  return [
    [...output.matchAll(COMPILER_ERROR)].map(([, file, message]) => ({ status: "unloaded", file, message })),
  ];
}

export const jvm: Ecosystem = {
  cases: named(/[^/]+(?:Tests?|IT|Spec)\.(?:java|kt|scala|groovy)/),
  declaration: /@(?:Parameterized|Repeated)?Test\b/,
  settings: named(/junit-platform\.properties/, /testng\.xml/, /\.mvn\/(?:maven|jvm)\.config/),
  outputs: /^(?:target|\.gradle)$/,

  suite,
  // Gradle runs a test task again only if its results are gone.
  ask: ({ scripts, env }) =>
    !/\bgradlew?\b/.test(scripts) ? {} : {
      env: { GRADLE_OPTS: `${env("GRADLE_OPTS")} -Dorg.gradle.caching=false`.trim() },
      before: `find . -path '*/build/test-results/*' -name 'TEST-*.xml' -delete`,
    },
  read,
  locate({ classname, path }, project) {
    const module = REPORT.exec(path)?.[1];
    const source = classname.split("$")[0].replaceAll(".", "/");
    const files = [["java", "java"], ["kotlin", "kt"], ["scala", "scala"], ["groovy", "groovy"]]
      .map(([folder, ending]) => `${module}src/test/${folder}/${source}.${ending}`);
    return module === undefined ? undefined : files.find(project.has) ?? files[0];
  },
  nothingToRun: /No tests (?:matching pattern|were executed|found for given)/,
};
