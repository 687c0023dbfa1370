<?xml version="1.0" encoding="UTF-8"?>
<testsuite name="(empty)"
	tests="8"
	failures="2"
	disabled="1"
	skipped="3"
	hostname=""
	time="0"
	timestamp="2026-12-31T23:08:41"
	>
	<testcase name="steady" classname="steady" time="0.00220353" status="run">
		<system-out></system-out>
	</testcase>
	<testcase name="broken" classname="broken" time="0.00133159" status="fail">
		<failure message=""/>
		<system-out>1 is not 2
</system-out>
	</testcase>
	<testcase name="flaky" classname="flaky" time="0.00141085" status="run">
		<system-out></system-out>
	</testcase>
	<testcase name="disabled" classname="disabled" time="0" status="disabled">
		<system-out>Disabled</system-out>
	</testcase>
	<testcase name="skipped" classname="skipped" time="0.00130813" status="notrun">
		<skipped message="SKIP_RETURN_CODE=77"/>
		<system-out></system-out>
	</testcase>
	<testcase name="missing" classname="missing" time="0" status="notrun">
		<skipped message="Unable to find executable"/>
		<system-out>Unable to find executable: no-such-program</system-out>
	</testcase>
	<testcase name="hangs" classname="hangs" time="0.202567" status="fail">
		<failure message=""/>
		<system-out></system-out>
	</testcase>
	<testcase name="needs_broken" classname="needs_broken" time="0" status="notrun">
		<skipped message="Fixture dependency failed"/>
		<system-out>Failed test dependencies: broken</system-out>
	</testcase>
</testsuite>
