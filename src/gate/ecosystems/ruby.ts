import { type Ecosystem, named, numberFirst, type Project } from "./ecosystem.ts";
import listener from "./listeners/ruby.rb" with { type: "text" };

function suite(project: Project): string | undefined {
  const launcher = project.has("Gemfile") ? "bundle exec " : "";
  if (project.has(".rspec") || project.has("spec/spec_helper.rb")) return `${launcher}rspec`;
  if (project.has("bin/rails")) return "bin/rails test";
  return project.has("Rakefile") && project.has("test") ? `${launcher}rake test` : undefined;
}

export const ruby: Ecosystem = {
  cases: named(/(?:[^/]+_(?:spec|test)|test_(?!helper\.)[^/]+)\.rb/),
  declaration: /^\s*(?:it|specify|test) +["'{]/m,
  steering: /^\s*f(?:it|describe|context)\b|\bfocus: true|:focus\b/m,
  support: named(/spec\/.*\.rb/),
  settings: named(/\.rspec/),
  lintSettings: named(/\.rubocop(?:_todo)?\.yml/),
  manifests: named(/Gemfile(?:\.lock)?/, /[^/]+\.gemspec/),

  suite,
  toolchain({ has }) {
    // "ruby" is the latest release.
    const tool = {
      uses: "ruby/setup-ruby@v1",
      with: { "ruby-version": has(".ruby-version") ? ".ruby-version" : "ruby" },
    };
    return has("Gemfile") ? { tools: [tool], install: "bundle install" } : undefined;
  },
  // RUBYOPT has no way to quote a space.
  ask: ({ folder, env }) =>
    /\s/.test(folder) ? {} : {
      files: { "ruby.rb": listener },
      env: { RUBYOPT: `${env("RUBYOPT")} -r${folder}/ruby.rb`.trim() },
    },
  summaries: [{
    pattern: /^\d+ (?:examples?|runs), .*\d+ failures?.*/gm,
    counts(summary) {
      const { failed, skipped } = numberFirst(
        summary.replace(" errors,", " failed,").replace(" skips", " skip"),
      );
      return { passed: parseInt(summary) - failed - skipped, failed, skipped };
    },
  }],
};
