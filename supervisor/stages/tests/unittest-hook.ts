import type { Sandbox } from '../../sandboxes/sandbox.ts';

/** Python loads a module of this name at its start. It touches nothing until the program imports unittest. */
const SITECUSTOMIZE = String.raw`
import importlib.machinery, importlib.util, os, sys

VARIABLE = "OUTERLAYER_UNITTEST_REPORT"


def write(path, started, result):
    from xml.etree.ElementTree import Element, SubElement, tostring

    outcomes = {name: (None, "") for name in started}
    for kind, entries in [
        ("skipped", [one for one in result.skipped + result.expectedFailures if not hasattr(one[0], "test_case")]),
        ("failure", [(test, "It passed, and was expected to fail.") for test in result.unexpectedSuccesses]),
        ("failure", result.failures + result.errors),
    ]:
        for test, text in entries:
            outcomes[getattr(test, "test_case", test).id()] = (kind, str(text))
    suite = Element("testsuite", name="unittest")
    for name, (kind, text) in outcomes.items():
        # A hook that fails is named like "setUpClass (shop.CartTest)".
        classname, _, title = ("", "", name) if " " in name else name.rpartition(".")
        case = SubElement(suite, "testcase", classname=classname, name=title)
        if kind:
            lines = [line for line in text.splitlines() if not line.startswith((" ", "Traceback"))]
            SubElement(case, kind, message="\n".join(lines))
    with open(path, "ab") as file:
        file.write(tostring(suite))


def hook(runner):
    run, start_test = runner.TextTestRunner.run, runner.result.TestResult.startTest

    def noting(result, test):
        vars(result).setdefault("outerlayer_started", []).append(test.id())
        return start_test(result, test)

    def reporting(self, tests):
        # Without the variable, a runner that a test starts reports nothing.
        path = os.environ.pop(VARIABLE, None)
        try:
            result = run(self, tests)
        finally:
            if path:
                os.environ[VARIABLE] = path
        if path:
            write(path, getattr(result, "outerlayer_started", []), result)
        return result

    runner.TextTestRunner.run, runner.result.TestResult.startTest = reporting, noting


class Finder:
    @staticmethod
    def find_spec(name, path, target=None):
        spec = importlib.machinery.PathFinder.find_spec(name, path) if name == "unittest.runner" else None
        if spec:
            load = spec.loader.exec_module
            spec.loader.exec_module = lambda module: (load(module), hook(module))
        return spec


if VARIABLE in os.environ:
    sys.meta_path.insert(0, Finder)

others = [folder for folder in sys.path if folder != os.path.dirname(__file__)]
shadowed = importlib.machinery.PathFinder.find_spec("sitecustomize", others)
if shadowed:
    shadowed.loader.exec_module(importlib.util.module_from_spec(shadowed))
`;

/** Returns the variables under which Python's unittest, and so Django's runner, writes JUnit XML to `report`. */
export async function hookUnittest(
  sandbox: Sandbox,
  report: string,
  { PYTHONPATH: own }: Record<string, string> = {},
): Promise<Record<string, string>> {
  const folder = `${sandbox.paths.scratch}/unittest-report`;
  await sandbox.put(`${folder}/sitecustomize.py`, SITECUSTOMIZE);
  return { PYTHONPATH: own ? `${folder}:${own}` : folder, OUTERLAYER_UNITTEST_REPORT: report };
}
