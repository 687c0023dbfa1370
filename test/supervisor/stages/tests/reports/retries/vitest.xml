<?xml version="1.0" encoding="UTF-8" ?>
<testsuites name="vitest tests" tests="8" failures="3" errors="0" time="0.008084709">
    <testsuite name="t/cart.test.js" timestamp="2026-12-31T23:08:45.627Z" hostname="sandbox" tests="8" failures="3" errors="0" skipped="2" time="0.008084709">
        <testcase classname="t/cart.test.js" name="steady" time="0.000825476">
        </testcase>
        <testcase classname="t/cart.test.js" name="flaky" time="0.003892891">
        </testcase>
        <testcase classname="t/cart.test.js" name="broken" time="0.001227789">
            <failure message="1 is not 2" type="Error">
Error: 1 is not 2
 ❯ t/cart.test.js:4:28
            </failure>
            <failure message="1 is not 2" type="Error">
Error: 1 is not 2
 ❯ t/cart.test.js:4:28
            </failure>
            <failure message="1 is not 2" type="Error">
Error: 1 is not 2
 ❯ t/cart.test.js:4:28
            </failure>
        </testcase>
        <testcase classname="t/cart.test.js" name="planned" time="0">
            <skipped/>
        </testcase>
        <testcase classname="t/cart.test.js" name="db &gt; reads" time="0.000107001">
        </testcase>
        <testcase classname="t/cart.test.js" name="net &gt; sends" time="0">
            <skipped/>
        </testcase>
        <testcase classname="t/cart.test.js" name="db" time="0.000673571">
            <failure message="left open" type="Error">
Error: left open
 ❯ t/cart.test.js:7:48
            </failure>
        </testcase>
        <testcase classname="t/cart.test.js" name="net" time="0.000330068">
            <failure message="no network" type="Error">
Error: no network
 ❯ t/cart.test.js:11:50
            </failure>
        </testcase>
    </testsuite>
</testsuites>
