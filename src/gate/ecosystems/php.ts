import { type Ecosystem, named } from "./ecosystem.ts";

const SETTINGS = ["phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml"];
const ASK = `case " $* " in *" --log-junit"*) ;; *) set -- "$@" --log-junit "$(junit)" ;; esac; claim`;

export const php: Ecosystem = {
  cases: named(/[^/]+Test\.php/),
  declaration: /\bfunction test|#\[Test\]/,
  settings: named(/phpunit(?:\.xml(?:\.dist)?|\.dist\.xml)/),
  manifests: named(/composer\.(?:json|lock)/),
  outputs: /^\.phpunit\.(?:result\.)?cache$/,

  suite: (project) => SETTINGS.some(project.has) ? "vendor/bin/phpunit" : undefined,
  toolchain: ({ has }) => has("composer.json") ? { tools: [], install: "composer install" } : undefined,
  // PHPUnit writes one JUnit file at most, so a project that asks for its own keeps it.
  ask: ({ project }) =>
    SETTINGS.some((file) => project.read(file).includes("junit")) ? {} : {
      shims: { phpunit: ASK, php: `case " $* " in *[\\ /]phpunit\\ * | *phpunit.phar\\ *) ${ASK} ;; esac` },
    },
};
