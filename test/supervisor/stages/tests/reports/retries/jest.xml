<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="jest tests" tests="5" failures="2" errors="0" time="0.361">
  <testsuite name="undefined" errors="0" failures="2" skipped="0" timestamp="2026-12-31T23:08:44" time="0.255" tests="5">
    <testcase classname=" steady" name=" steady" time="0.002" file="t/cart.test.js">
    </testcase>
    <testcase classname=" flaky" name=" flaky" time="0" file="t/cart.test.js">
    </testcase>
    <testcase classname=" broken" name=" broken" time="0" file="t/cart.test.js">
      <failure>Error: 1 is not 2
</failure>
    </testcase>
    <testcase classname=" planned" name=" planned" time="0" file="t/cart.test.js">
    </testcase>
    <testcase classname="db reads" name="db reads" time="0.001" file="t/cart.test.js">
    </testcase>
    <testcase classname="net sends" name="net sends" time="0" file="t/cart.test.js">
      <failure>Error: no network
</failure>
    </testcase>
    <testcase classname=" Test execution failure: could be caused by test hooks like &apos;afterAll&apos;." name=" Test execution failure: could be caused by test hooks like &apos;afterAll&apos;." time="0" file="t/cart.test.js">
      <failure>{&quot;message&quot;:&quot;&quot;,&quot;stack&quot;:&quot;Error: left open&quot;}</failure>
    </testcase>
  </testsuite>
</testsuites>
