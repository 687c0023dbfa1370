id: tests-changed
kind: validation
row: The change adds to the tests
run:
  where: host
  emit: tests-changed
  command: grep '^+++ b/test/' "$OUTERLAYER_EVAL_INPUT/diff.patch"
