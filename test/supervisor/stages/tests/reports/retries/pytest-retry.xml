<?xml version="1.0" encoding="utf-8"?><testsuites name="pytest tests"><testsuite name="pytest" errors="1" failures="2" skipped="2" tests="8" time="0.053" timestamp="2026-12-31T23:08:41.303003+00:00" hostname="sandbox"><testcase classname="test_cart" name="test_steady" time="0.000" /><testcase classname="test_cart" name="test_flaky" time="0.001" /><testcase classname="test_cart" name="test_broken" time="0.001"><failure message="AssertionError: 1 is not 2&#10;assert False">&gt;   def test_broken(): assert False, "1 is not 2"
                       ^^^^^^^^^^^^^^^^^^^^^^^^^^
E   AssertionError: 1 is not 2
E   assert False
test_cart.py:7: AssertionError</failure></testcase><testcase classname="test_cart" name="test_gives_up" time="0.001"><skipped type="pytest.skip" message="later">/sandbox/work/local/shop/test_cart.py:10: later</skipped></testcase><testcase classname="test_cart" name="test_leaks" time="0.000"><error message="failed on teardown with &quot;Exception: left open&quot;">@pytest.fixture
    def leaks():
        yield
&gt;       raise Exception("left open")
E       Exception: left open
test_cart.py:15: Exception</error></testcase><testcase classname="test_cart" name="test_broken_and_leaks" time="0.000"><failure message="AssertionError: 1 is not 2&#10;assert False">leaks = None
&gt;   def test_broken_and_leaks(leaks): assert False, "1 is not 2"
                                      ^^^^^^^^^^^^^^^^^^^^^^^^^^
E   AssertionError: 1 is not 2
E   assert False
test_cart.py:17: AssertionError</failure></testcase><testcase classname="test_cart" name="test_planned" time="0.000"><skipped type="pytest.xfail" message="" /></testcase></testsuite></testsuites>
