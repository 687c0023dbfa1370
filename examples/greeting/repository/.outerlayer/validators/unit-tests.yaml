id: unit-tests
kind: validation
row: The tests pass on a clean checkout of the branch
run:
  where: host
  emit: unit-tests
  command: sh test/greet.test.sh
