<?xml version="1.0" encoding="UTF-8"?>
<testsuites tests="20" failures="13" errors="0" time="3.517130">
	<testsuite tests="20" failures="13" time="0.010000" name="example.com/shop" timestamp="2026-12-31T23:09:46Z">
		<properties>
			<property name="go.version" value="go1.26.8 linux/amd64"></property>
		</properties>
		<testcase classname="example.com/shop" name="TestFlaky" time="0.000000">
			<failure message="Failed" type="">=== RUN   TestFlaky&#xA;    cart_test.go:3: by chance&#xA;--- FAIL: TestFlaky (0.00s)&#xA;</failure>
		</testcase>
		<testcase classname="example.com/shop" name="TestBroken" time="0.000000">
			<failure message="Failed" type="">=== RUN   TestBroken&#xA;    cart_test.go:6: 1 is not 2&#xA;--- FAIL: TestBroken (0.00s)&#xA;</failure>
		</testcase>
		<testcase classname="example.com/shop" name="TestTable/flaky" time="0.000000">
			<failure message="Failed" type="">=== RUN   TestTable/flaky&#xA;    cart_test.go:3: by chance&#xA;--- FAIL: TestTable/flaky (0.00s)&#xA;</failure>
		</testcase>
		<testcase classname="example.com/shop" name="TestTable" time="0.000000">
			<failure message="Failed" type="">=== RUN   TestTable&#xA;--- FAIL: TestTable (0.00s)&#xA;</failure>
		</testcase>
		<testcase classname="example.com/shop" name="TestHalf/flaky" time="0.000000">
			<failure message="Failed" type="">=== RUN   TestHalf/flaky&#xA;    cart_test.go:3: by chance&#xA;--- FAIL: TestHalf/flaky (0.00s)&#xA;</failure>
		</testcase>
		<testcase classname="example.com/shop" name="TestHalf/broken" time="0.000000">
			<failure message="Failed" type="">=== RUN   TestHalf/broken&#xA;    cart_test.go:13: 1 is not 2&#xA;--- FAIL: TestHalf/broken (0.00s)&#xA;</failure>
		</testcase>
		<testcase classname="example.com/shop" name="TestHalf" time="0.000000">
			<failure message="Failed" type="">=== RUN   TestHalf&#xA;--- FAIL: TestHalf (0.00s)&#xA;</failure>
		</testcase>
		<testcase classname="example.com/shop" name="TestBroken" time="0.000000">
			<failure message="Failed" type="">=== RUN   TestBroken&#xA;    cart_test.go:6: 1 is not 2&#xA;--- FAIL: TestBroken (0.00s)&#xA;</failure>
		</testcase>
		<testcase classname="example.com/shop" name="TestHalf/broken" time="0.000000">
			<failure message="Failed" type="">=== RUN   TestHalf/broken&#xA;    cart_test.go:13: 1 is not 2&#xA;--- FAIL: TestHalf/broken (0.00s)&#xA;</failure>
		</testcase>
		<testcase classname="example.com/shop" name="TestHalf" time="0.000000">
			<failure message="Failed" type="">=== RUN   TestHalf&#xA;--- FAIL: TestHalf (0.00s)&#xA;</failure>
		</testcase>
		<testcase classname="example.com/shop" name="TestBroken" time="0.000000">
			<failure message="Failed" type="">=== RUN   TestBroken&#xA;    cart_test.go:6: 1 is not 2&#xA;--- FAIL: TestBroken (0.00s)&#xA;</failure>
		</testcase>
		<testcase classname="example.com/shop" name="TestHalf/broken" time="0.000000">
			<failure message="Failed" type="">=== RUN   TestHalf/broken&#xA;    cart_test.go:13: 1 is not 2&#xA;--- FAIL: TestHalf/broken (0.00s)&#xA;</failure>
		</testcase>
		<testcase classname="example.com/shop" name="TestHalf" time="0.000000">
			<failure message="Failed" type="">=== RUN   TestHalf&#xA;--- FAIL: TestHalf (0.00s)&#xA;</failure>
		</testcase>
		<testcase classname="example.com/shop" name="TestSteady" time="0.000000"></testcase>
		<testcase classname="example.com/shop" name="TestTable/steady" time="0.000000"></testcase>
		<testcase classname="example.com/shop" name="TestFlaky" time="0.000000"></testcase>
		<testcase classname="example.com/shop" name="TestTable/flaky" time="0.000000"></testcase>
		<testcase classname="example.com/shop" name="TestTable" time="0.000000"></testcase>
		<testcase classname="example.com/shop" name="TestHalf/flaky" time="0.000000"></testcase>
		<testcase classname="example.com/shop" name="TestHalf" time="0.000000"></testcase>
	</testsuite>
</testsuites>
