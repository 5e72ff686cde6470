# Ruby loads this file at start-up. It writes what RSpec and minitest run to goal's journal, and prints nothing.
module GoalListener
  FOLDER = __dir__
  ENDED_EARLY = { status: "unloaded", message: "The process ended early" }.freeze
  @serial = 0

  # A later entry with the same key replaces this one. Loading `json` here could clash with the project's version.
  def self.write(entry, key = @serial += 1)
    fields = entry.merge(key: "#{Process.pid} #{key}").reject { |_, value| value.nil? }.map do |field, value|
      text = value.to_s.dup.force_encoding("UTF-8").scrub[0, 2000]
      %("#{field}":"#{text.gsub(/["\\\x00-\x1f]/) { |char| format('\u%04x', char.ord) }}")
    end
    @journal.write("{#{fields.join(',')}}\n")
  end

  # Only the outermost runner is heard. One that a test starts is part of that test.
  def self.claim
    ENV["GOAL_LISTENING"] = FOLDER
    @journal ||= File.open("#{FOLDER}/journal", "ab").tap { |file| file.sync = true }
    write(ENDED_EARLY, "run")
  end

  module RSpecReporter
    def initialize(*)
      GoalListener.claim
      super
    end

    def example_finished(example)
      result = example.execution_result
      groups = example.example_group.parent_groups.reverse.map(&:description)
      GoalListener.write({
        name: [*groups, example.description.sub(/\Aexample at .*/, "example")].join(" > "),
        file: File.expand_path(example.metadata[:rerun_file_path]),
        status: { passed: "pass", failed: "fail" }.fetch(result.status, "skip"),
        message: result.exception&.message
      })
      super
    end

    def notify_non_example_exception(error, context)
      file = context[/while loading (.+?)\.(?:$| )/, 1]
      GoalListener.write({ status: "unloaded", file: file && File.expand_path(file), message: error.message })
      super
    end

    # RSpec also finishes when a test calls `exit`.
    def finish
      GoalListener.write({}, "run") unless $!.is_a?(SystemExit)
      super
    end
  end

  module MinitestReporter
    def start
      GoalListener.claim
      super
    end

    def record(result)
      file = result.source_location.first
      GoalListener.write({
        name: "#{result.klass} > #{result.name.sub(/\Atest_\d{4}_/, '')}",
        file: (File.expand_path(file) if File.exist?(file)),
        status: result.skipped? ? "skip" : result.passed? ? "pass" : "fail",
        message: result.failure&.message
      })
      super
    end

    def report
      GoalListener.write({}, "run")
      super
    end
  end

  listeners = { "RSpec::Core::Reporter" => RSpecReporter, "Minitest::CompositeReporter" => MinitestReporter }
  name_of = Module.instance_method(:name)
  if ENV["GOAL_LISTENING"] != FOLDER && File.writable?("#{FOLDER}/journal")
    TracePoint.trace(:end) do |point|
      listener = listeners.delete(name_of.bind(point.self).call)
      point.self.prepend(listener) if listener
    end
  end
end
