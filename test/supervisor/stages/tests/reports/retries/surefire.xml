<?xml version="1.0" encoding="UTF-8"?>
<testsuite xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="https://maven.apache.org/surefire/maven-surefire-plugin/xsd/surefire-test-report.xsd" version="3.0.2" name="CartTest" time="0.01" tests="1" errors="0" skipped="0" failures="1">
  <properties>
  </properties>
  <testcase name="broken" classname="CartTest" time="0.111">
    <failure message="1 is not 2" type="org.opentest4j.AssertionFailedError"><![CDATA[org.opentest4j.AssertionFailedError: 1 is not 2
]]></failure>
    <rerunFailure message="1 is not 2" type="org.opentest4j.AssertionFailedError">
      <stackTrace><![CDATA[org.opentest4j.AssertionFailedError: 1 is not 2
]]></stackTrace>
    </rerunFailure>
    <rerunFailure message="1 is not 2" type="org.opentest4j.AssertionFailedError">
      <stackTrace><![CDATA[org.opentest4j.AssertionFailedError: 1 is not 2
]]></stackTrace>
    </rerunFailure>
  </testcase>
  <testcase name="steady" classname="CartTest" time="0.001"/>
  <testcase name="flaky" classname="CartTest" time="0.001">
    <flakyFailure message="by chance ==&gt; expected: &lt;true&gt; but was: &lt;false&gt;" type="org.opentest4j.AssertionFailedError">
      <stackTrace><![CDATA[org.opentest4j.AssertionFailedError: by chance ==> expected: <true> but was: <false>
]]></stackTrace>
    </flakyFailure>
  </testcase>
  <testcase name="flakyError" classname="CartTest" time="0.002">
    <flakyError message="by chance" type="java.lang.Error">
      <stackTrace><![CDATA[java.lang.Error: by chance
]]></stackTrace>
    </flakyError>
  </testcase>
</testsuite>
