# Does what a coding agent would: changes the code, adds a test, commits and pushes.
set -e

cat > greet.sh <<'SCRIPT'
#!/bin/sh
echo "Hello, ${1:-world}!"
SCRIPT
echo 'test "$(sh greet.sh Temporal)" = "Hello, Temporal!"' >> test/greet.test.sh

git commit --all --message 'Greet people by name'
git push
outerlayer work open-pr --title 'Greet people by name'
