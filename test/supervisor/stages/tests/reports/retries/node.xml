<?xml version="1.0" encoding="utf-8"?>
<testsuites>
	<testcase name="steady" time="0.001340" classname="test"/>
	<testcase name="planned" time="0.000202" classname="test">
		<skipped type="todo" message="true"/>
	</testcase>
	<testcase name="planned and broken" time="0.001461" classname="test" failure="1 is not 2">
		<skipped type="todo" message="true"/>
		<failure type="testCodeFailure" message="1 is not 2">
[Error [ERR_TEST_FAILURE]: 1 is not 2] {
  code: 'ERR_TEST_FAILURE',
  failureType: 'testCodeFailure',
  cause: Error: 1 is not 2
}
		</failure>
	</testcase>
	<testsuite name="db" time="0.001138" disabled="0" errors="0" tests="1" failures="0" skipped="0" hostname="sandbox">
		<testcase name="reads" time="0.000283" classname="test"/>
	</testsuite>
	<testsuite name="net" time="0.000165" disabled="0" errors="0" tests="1" failures="1" skipped="0" hostname="sandbox">
		<testcase name="sends" time="0.000000" classname="test" failure="test did not finish before its parent and was cancelled">
			<failure type="cancelledByParent" message="test did not finish before its parent and was cancelled">
[Error [ERR_TEST_FAILURE]: test did not finish before its parent and was cancelled] { code: 'ERR_TEST_FAILURE', failureType: 'cancelledByParent', cause: 'test did not finish before its parent and was cancelled' }
			</failure>
		</testcase>
	</testsuite>
	<testcase name="empty" time="0.000102" classname="test"/>
	<testcase name="off" time="0.000106" classname="test">
		<skipped type="skipped" message="true"/>
	</testcase>
	<testsuite name="later" time="0.001804" disabled="0" errors="0" tests="1" failures="0" skipped="0" hostname="sandbox">
		<testcase name="inside" time="0.000265" classname="test"/>
	</testsuite>
	<testsuite name="parent" time="0.000622" disabled="0" errors="0" tests="1" failures="0" skipped="0" hostname="sandbox">
		<testcase name="child" time="0.000169" classname="test"/>
	</testsuite>
	<!-- tests 8 -->
	<!-- suites 5 -->
	<!-- pass 4 -->
	<!-- fail 1 -->
	<!-- cancelled 1 -->
	<!-- skipped 0 -->
	<!-- todo 2 -->
	<!-- duration_ms 142.203248 -->
</testsuites>
