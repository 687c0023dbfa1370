<testsuite name="Mocha Tests" tests="5" failures="0" errors="3" skipped="-1" timestamp="Thu, 31 Dec 2026 23:08:46 GMT" time="0.003">
<testcase classname="" name="steady" file="/sandbox/work/local/shop/t/cart.test.js" time="0.001"/>
<testcase classname="" name="flaky" file="/sandbox/work/local/shop/t/cart.test.js" time="0"/>
<testcase classname="" name="broken" file="/sandbox/work/local/shop/t/cart.test.js" time="0"><failure>1 is not 2
Error: 1 is not 2
</failure></testcase>
<testcase classname="" name="planned" file="/sandbox/work/local/shop/t/cart.test.js" time="0"><skipped/></testcase>
<testcase classname="db" name="reads" file="/sandbox/work/local/shop/t/cart.test.js" time="0"/>
<testcase classname="db" name="&#x22;after all&#x22; hook for &#x22;reads&#x22;" file="/sandbox/work/local/shop/t/cart.test.js" time="0"><failure>left open
Error: left open
</failure></testcase>
<testcase classname="net" name="&#x22;before all&#x22; hook for &#x22;sends&#x22;" file="/sandbox/work/local/shop/t/cart.test.js" time="0"><failure>no network
Error: no network
</failure></testcase>
</testsuite>
