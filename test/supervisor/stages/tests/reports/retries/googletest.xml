<?xml version="1.0" encoding="UTF-8"?>
<testsuites tests="7" failures="2" disabled="1" errors="0" time="0" timestamp="2026-12-31T23:08:43.598" name="AllTests">
  <testsuite name="Cart" tests="5" failures="2" disabled="1" skipped="1" errors="0" time="0" timestamp="2026-12-31T23:08:43.598">
    <testcase name="Steady" file="cart.cc" line="2" status="run" result="completed" time="0" timestamp="2026-12-31T23:08:43.598" classname="Cart" />
    <testcase name="Broken" file="cart.cc" line="3" status="run" result="completed" time="0" timestamp="2026-12-31T23:08:43.598" classname="Cart">
      <failure message="cart.cc:3&#x0A;Failed&#x0A;1 is not 2" type=""><![CDATA[cart.cc:3
Failed
1 is not 2]]></failure>
    </testcase>
    <testcase name="DISABLED_Off" file="cart.cc" line="4" status="notrun" result="suppressed" time="0" timestamp="1970-01-01T00:00:00.000" classname="Cart" />
    <testcase name="Skipped" file="cart.cc" line="5" status="run" result="skipped" time="0" timestamp="2026-12-31T23:08:43.598" classname="Cart">
      <skipped message="cart.cc:5&#x0A;"><![CDATA[cart.cc:5
]]></skipped>
    </testcase>
    <testcase name="BrokenThenSkipped" file="cart.cc" line="6" status="run" result="completed" time="0" timestamp="2026-12-31T23:08:43.598" classname="Cart">
      <failure message="cart.cc:6&#x0A;Failed&#x0A;1 is not 2" type=""><![CDATA[cart.cc:6
Failed
1 is not 2]]></failure>
      <skipped message="cart.cc:6&#x0A;"><![CDATA[cart.cc:6
]]></skipped>
    </testcase>
  </testsuite>
  <testsuite name="Db" tests="1" failures="0" disabled="0" skipped="0" errors="0" time="0" timestamp="2026-12-31T23:08:43.598">
    <testcase name="Reads" file="cart.cc" line="8" status="run" result="completed" time="0" timestamp="2026-12-31T23:08:43.598" classname="Db" />
  </testsuite>
  <testsuite name="Net" tests="1" failures="0" disabled="0" skipped="1" errors="0" time="0" timestamp="2026-12-31T23:08:43.598">
    <testcase name="Sends" file="cart.cc" line="10" status="run" result="skipped" time="0" timestamp="1970-01-01T00:00:00.000" classname="Net">
      <skipped message="cart.cc:10&#x0A;"><![CDATA[cart.cc:10
]]></skipped>
    </testcase>
  </testsuite>
</testsuites>
