<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="nextest-run" tests="3" failures="1" errors="0" uuid="d2846124-0747-4251-b876-7f886fe8404d" timestamp="2026-12-31T23:09:11.640+00:00" time="0.628">
    <testsuite name="shop" tests="3" disabled="0" errors="0" failures="1">
        <testcase name="flaky" classname="shop" timestamp="2026-12-31T23:09:11.958+00:00" time="0.016">
            <flakyFailure timestamp="2026-12-31T23:09:11.640+00:00" time="0.316" message="thread &apos;flaky&apos; (20047) panicked at src/lib.rs:2:22" type="test failure with exit code 101">thread &apos;flaky&apos; (20047) panicked at src/lib.rs:2:22:
by chance
stack backtrace:
note: Some details are omitted, run with `RUST_BACKTRACE=full` for a verbose backtrace.
                <system-out>
running 1 test
test flaky ... FAILED
failures:
failures:
    flaky
test result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured; 2 filtered out; finished in 0.29s
</system-out>
                <system-err>
thread &apos;flaky&apos; (20047) panicked at src/lib.rs:2:22:
by chance
stack backtrace:
note: Some details are omitted, run with `RUST_BACKTRACE=full` for a verbose backtrace.
</system-err>
            </flakyFailure>
        </testcase>
        <testcase name="steady" classname="shop" timestamp="2026-12-31T23:09:11.975+00:00" time="0.029">
        </testcase>
        <testcase name="broken" classname="shop" timestamp="2026-12-31T23:09:11.640+00:00" time="0.297">
            <failure message="thread &apos;broken&apos; (20046) panicked at src/lib.rs:3:23" type="test failure with exit code 101">thread &apos;broken&apos; (20046) panicked at src/lib.rs:3:23:
1 is not 2
stack backtrace:
note: Some details are omitted, run with `RUST_BACKTRACE=full` for a verbose backtrace.</failure>
            <rerunFailure timestamp="2026-12-31T23:09:11.943+00:00" time="0.164" message="thread &apos;broken&apos; (20050) panicked at src/lib.rs:3:23" type="test failure with exit code 101">thread &apos;broken&apos; (20050) panicked at src/lib.rs:3:23:
1 is not 2
stack backtrace:
note: Some details are omitted, run with `RUST_BACKTRACE=full` for a verbose backtrace.
                <system-out>
running 1 test
test broken ... FAILED
failures:
failures:
    broken
test result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured; 2 filtered out; finished in 0.14s
</system-out>
                <system-err>
thread &apos;broken&apos; (20050) panicked at src/lib.rs:3:23:
1 is not 2
stack backtrace:
note: Some details are omitted, run with `RUST_BACKTRACE=full` for a verbose backtrace.
</system-err>
            </rerunFailure>
            <rerunFailure timestamp="2026-12-31T23:09:12.109+00:00" time="0.158" message="thread &apos;broken&apos; (20055) panicked at src/lib.rs:3:23" type="test failure with exit code 101">thread &apos;broken&apos; (20055) panicked at src/lib.rs:3:23:
1 is not 2
stack backtrace:
note: Some details are omitted, run with `RUST_BACKTRACE=full` for a verbose backtrace.
                <system-out>
running 1 test
test broken ... FAILED
failures:
failures:
    broken
test result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured; 2 filtered out; finished in 0.14s
</system-out>
                <system-err>
thread &apos;broken&apos; (20055) panicked at src/lib.rs:3:23:
1 is not 2
stack backtrace:
note: Some details are omitted, run with `RUST_BACKTRACE=full` for a verbose backtrace.
</system-err>
            </rerunFailure>
            <system-out>
running 1 test
test broken ... FAILED
failures:
failures:
    broken
test result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured; 2 filtered out; finished in 0.28s
</system-out>
            <system-err>
thread &apos;broken&apos; (20046) panicked at src/lib.rs:3:23:
1 is not 2
stack backtrace:
note: Some details are omitted, run with `RUST_BACKTRACE=full` for a verbose backtrace.
</system-err>
        </testcase>
    </testsuite>
</testsuites>
