#!/bin/sh
set -ex
test "$(sh greet.sh)" = "Hello, world!"
