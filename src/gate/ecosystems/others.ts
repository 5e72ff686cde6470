import { type Ecosystem, named } from "./ecosystem.ts";

export const others: Ecosystem = {
  cases: named(
    /[^/]+(?:Tests?|IT|Spec)\.(?:java|kt|scala|cs|php|swift)/,
    /[^/]+_(?:spec|test)\.(?:rb|exs|dart)/,
  ),
  support: named(/spec\/.*\.rb/),
  settings: named(/\.rspec/, /phpunit\.xml(?:\.dist)?/),
  outputs: /^\.gradle$/,
  declaration: /@Test\b/,
};
