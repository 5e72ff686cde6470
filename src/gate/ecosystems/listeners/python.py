# Python loads this file at start-up. It writes what pytest and unittest run to goal's journal, and prints nothing.
import os
import sys

HERE = os.path.dirname(os.path.abspath(__file__))
FOLDER = os.path.dirname(HERE)
ENDED_EARLY = "The process ended early"


def write(key, **entry):
    """A later entry with the same key replaces this one."""
    import json

    entry["key"] = "%d %s" % (os.getpid(), key)
    try:
        journal = os.open(os.path.join(FOLDER, "journal"), os.O_WRONLY | os.O_APPEND)
        os.write(journal, (json.dumps(entry) + "\n").encode())
        os.close(journal)
    except OSError:
        pass


def claim():
    """Only the outermost runner is heard. One that a test starts is part of that test."""
    if os.environ.get("GOAL_LISTENING") == FOLDER:
        return False
    os.environ["GOAL_LISTENING"] = FOLDER
    return True


class PytestListener:
    def __init__(self):
        self.failed = set()
        self.entries = []

    def add(self, report, **entry):
        entry["file"] = os.path.join(self.root, report.nodeid.split("::")[0])
        entry["message"] = self.message(report) if report.failed else None
        self.entries.append((report.nodeid, entry))

    def pytest_sessionstart(self, session):
        config = session.config
        self.root = str(getattr(config, "rootpath", None) or config.rootdir)
        self.runs_tests = not any(config.getoption(it, None) for it in ("collectonly", "showfixtures", "setuponly"))
        if self.runs_tests:
            write("run", status="unloaded", message=ENDED_EARLY)

    def pytest_collectreport(self, report):
        if report.failed:
            self.add(report, status="unloaded")

    def pytest_runtest_logreport(self, report):
        if report.nodeid in self.failed or (report.passed and report.when != "call"):
            return
        if report.failed:
            self.failed.add(report.nodeid)
        status = "fail" if report.failed else "skip" if report.skipped else "pass"
        path, bracket, parameters = report.nodeid.partition("[")
        name = " > ".join(path.split("::")[1:]) + bracket + parameters
        self.add(report, name=name, status=status)

    def message(self, report):
        lines = [line[1:].strip() for line in str(report.longrepr).splitlines() if line.startswith("E ")]
        crash = getattr(report.longrepr, "reprcrash", None)
        return (crash.message if crash else "\n".join(lines) or str(report.longrepr))[:2000]

    def pytest_sessionfinish(self, exitstatus):
        # Written only now, since a test may have replaced `os.open` or `json`.
        if self.runs_tests:
            for key, entry in self.entries:
                write(key, **entry)
            write("run")

    def pytest_unconfigure(self):
        os.environ.pop("GOAL_LISTENING", None)


def listen_to_pytest(module):
    get_config = module.get_config

    def with_listener(*args, **options):
        config = get_config(*args, **options)
        if claim():
            config.pluginmanager.register(PytestListener())
        return config

    module.get_config = with_listener


def unittest_entry(test, status, trace=""):
    import re

    test = getattr(test, "test_case", test)  # A subtest counts for its test.
    kind = type(test)
    found = re.search(r"^(?!Traceback|ImportError: Failed to import)\S[\s\S]*", trace, re.M)
    message = found and found.group(0)[:2000]
    if kind.__module__.startswith("unittest.") and kind.__name__ != "FunctionTestCase":
        # It stands for a module that cannot be imported, or for a class whose set-up failed.
        files = re.findall(r'File "([^"]+)", line \d+, in (?:<module>|setUp|tearDown)', trace)
        if status != "fail" or not (files or "SyntaxError" in trace):
            return {}
        return dict(status="unloaded", file=(files or re.findall(r'File "([^"]+)"', trace)[-1:])[0], message=message)
    if kind.__module__ == "doctest":
        return dict(name=test.id(), file=test._dt_test.filename, status=status, message=message)
    file = getattr(sys.modules.get(kind.__module__), "__file__", None)
    name = test.id().replace(kind.__module__ + ".", "", 1).replace(".", " > ", 1)
    return dict(name=name, file=file and os.path.abspath(file), status=status, message=message)


def listen_to_unittest(module):
    result = module.TextTestResult
    start_run, start_test, stop_run = result.startTestRun, result.startTest, result.stopTestRun

    def startTestRun(self):
        if claim():
            self._goal_tests = []
            write("run", status="unloaded", message=ENDED_EARLY)
        start_run(self)

    def startTest(self, test):
        getattr(self, "_goal_tests", []).append(test)
        start_test(self, test)

    def stopTestRun(self):
        stop_run(self)
        if not hasattr(self, "_goal_tests"):
            return
        outcomes = [(test, "pass", "") for test in self._goal_tests]
        outcomes += [(test, "skip", "") for test, _ in self.skipped + self.expectedFailures if not hasattr(test, "test_case")]
        outcomes += [(test, "fail", "Unexpected success") for test in self.unexpectedSuccesses]
        outcomes += [(test, "fail", trace) for test, trace in reversed(self.failures + self.errors)]
        for test, status, trace in outcomes:
            write(id(getattr(test, "test_case", test)), **unittest_entry(test, status, trace))
        write("run")
        os.environ.pop("GOAL_LISTENING", None)

    result.startTestRun, result.startTest, result.stopTestRun = startTestRun, startTest, stopTestRun


class AfterImport:
    """Attaches each listener once its runner is imported, so that other programs pay nothing."""

    listeners = {"_pytest.config": listen_to_pytest, "unittest.runner": listen_to_unittest}

    def find_spec(self, name, path=None, target=None):
        listen = self.listeners.pop(name, None)
        if not listen:
            return None
        from importlib.util import find_spec

        spec = find_spec(name)
        if not spec:
            return None

        def exec_module(module):
            # One loader may serve many modules.
            del spec.loader.exec_module
            spec.loader.exec_module(module)
            listen(module)

        spec.loader.exec_module = exec_module
        return spec


if sys.version_info[0] >= 3 and os.environ.get("GOAL_LISTENING") != FOLDER:
    sys.meta_path.insert(0, AfterImport())

# Give way to the `sitecustomize` that this file hides.
sys.path[:] = [path for path in sys.path if path != HERE]
this = sys.modules.pop("sitecustomize")
try:
    import sitecustomize
except ImportError:
    sys.modules["sitecustomize"] = this
