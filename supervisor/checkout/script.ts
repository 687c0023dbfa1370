// Git runs inside the sandbox, since the host never runs anything in a folder that a sandbox can write.
// Standard output carries one word for each thing that the host must follow up. All else goes to standard error.
import { BUILD_EMAIL, FEW_REFS_HEADER } from '../gateway/addresses.ts';

/** The status of a script that needs git-lfs and finds none. */
export const NO_GIT_LFS = 90;

const EMPTY_TREE = '4b825dc642cb6eb9a060e54bf8d69288fbee4904';

const FUNCTIONS = String.raw`
set -e
view=
has_lfs() { command -v git-lfs >/dev/null; }
# Git starts the LFS filter only for a file that asks for it. The URLs outrank those of a .lfsconfig.
clone() {
  if has_lfs || [ -z "$GIT_LFS_SKIP_SMUDGE" ]; then
    set -- "$@" -c filter.lfs.process='git-lfs filter-process' -c filter.lfs.required=true \
      -c filter.lfs.clean='git-lfs clean -- %f' -c filter.lfs.smudge='git-lfs smudge -- %f'
  fi
  # A snapshot leaves files at the path, and git clones only into an empty folder.
  into=$path
  [ ! -d "$path" ] || into=$path/.outerlayer-clone
  [ ! -f "$path/.git/prepared-config" ] || set -- "$@" -c include.path=prepared-config
  git $view -c core.fsync=none clone --quiet --no-checkout "$@" \
    -c lfs.url="$url/info/lfs" -c lfs.pushurl="$url/info/lfs" -c lfs.activitytimeout=0 \
    -c lfs.locksverify=false -c lfs.setlockablereadonly=false \
    -c user.name='OuterLayer build' -c user.email=${BUILD_EMAIL} \
    -- "$url" "$into"
  cd "$path"
  [ "$into" != "$path" ] || return 0
  if [ -d .git ]; then cp -RP .git/. "$into/.git"; rm -rf .git; fi
  mv "$into/.git" .git
  rm -r "$into"
}
# Removes what came from git, and keeps what a prepare step added: untracked files, hooks and ignore rules.
remove_tracked() {
  [ ! -f .gitmodules ] || git submodule --quiet foreach --recursive pwd | sort -r | while IFS= read -r folder; do
    git -C "$folder" read-tree --reset -u ${EMPTY_TREE} 2>/dev/null
    rm -rf "$folder/.git"
  done
  git read-tree --reset -u ${EMPTY_TREE} 2>/dev/null
  if hooks=$(git config --local --includes core.hooksPath); then
    git config --file .git/prepared-config core.hooksPath "$hooks"
  fi
  for entry in .git/* .git/info/*; do
    case $entry in .git/hooks | .git/prepared-config | .git/info | .git/info/exclude) ;; *) rm -rf "$entry" ;; esac
  done
}
obtain() {
  git cat-file -e "$commit" 2>/dev/null || git $view fetch --quiet origin "$commit"
}
check_out() {
  if ! git -c core.hooksPath=/dev/null checkout --quiet --force "$@" "$commit" >&2; then
    if ! has_lfs && git grep -qF filter=lfs "$commit" -- ':(glob)**/.gitattributes'; then exit ${NO_GIT_LFS}; fi
    exit 1
  fi
  if [ -f .gitattributes ]; then echo attributes; keep_as_committed; fi
}
# A file that was committed against its attributes, such as with CRLF under "text", differs from the start, so it
# is exempted from them. An index that is older than its files makes git read each of them.
keep_as_committed() {
  touch -t 198001010000 .git/index
  changed=$(
    git -c core.quotePath=false diff-files --name-only -- . ':(exclude,attr:text=auto)' ':(exclude,attr:filter=lfs)'
    # Files in LFS are too large for that. Their blobs tell which of them are no pointers.
    git -c core.quotePath=false grep --cached -L '^oid sha256:' -- ':(attr:filter=lfs)' |
      while IFS= read -r file; do [ ! -s "$file" ] || printf '%s\n' "$file"; done
  )
  touch .git/index
  [ -n "$changed" ] || return 0
  mkdir -p .git/info
  printf '%s\n' "$changed" |
    sed -e '/^"/d' -e 's/[][*? ]/?/g' -e 's|.*|/& -text -eol -ident -filter !working-tree-encoding|' >> .git/info/attributes
  printf '%s\n' "$changed" | git checkout-index --force -u --stdin
}
`;

/**
 * Clones or updates one repository. Git is told to trust every owner, since a step that runs as root may `chown`
 * a checkout.
 */
export const CHECK_OUT = String.raw`${FUNCTIONS}
url=$1 path=$2 commit=$3 settings=$4 branch=$5 existing=$6 seed=$7 is_early=$8
[ ! -f "$seed/other-refs" ] || view='-c http.extraHeader=${FEW_REFS_HEADER}:1'
start() {
  # For the repositories that the tests make.
  [ -e "$HOME/.gitconfig" ] || printf '[user]\nname = OuterLayer build\nemail = ${BUILD_EMAIL}\n' > "$HOME/.gitconfig"
  printf '[safe]\ndirectory = *\n%s' "$settings" >> "$HOME/.gitconfig"
  [ ! -d "$seed" ] || set -- --reference "$seed"
  clone "$@" -c push.default=current -c branch."$branch".remote=origin -c branch."$branch".merge=refs/heads/"$branch"
  if [ -d "$seed" ]; then
    cp "$seed"/objects/pack/* .git/objects/pack
    rm .git/objects/info/alternates
  fi
  obtain
}
# Gives what a new clone would. Attributes can change how any file is written, so new ones need a new clone.
catch_up() {
  cd "$path" && [ ! -f .git/info/attributes ] && git $view fetch --quiet --force --prune --prune-tags && obtain &&
    git diff --quiet HEAD "$commit" -- ':(glob)**/.gitattributes' &&
    default=$(git symbolic-ref --short refs/remotes/origin/HEAD) &&
    git update-ref "refs/heads/${'$'}{default#origin/}" "refs/remotes/$default"
}
case $existing in
  none) start ;;
  behind) catch_up || { remove_tracked; start; } ;;
  current) cd "$path" ;;
esac
check_out -B "$branch"
if [ -n "$view" ] && [ "$is_early" = false ]; then
  sed 1d .git/packed-refs | cat "$seed/other-refs" - > .git/packed-refs.new
  mv .git/packed-refs.new .git/packed-refs
fi
[ ! -f .gitmodules ] || echo submodules
echo "Checked out $branch at $commit in $path" >&2
`;

/** Leaves what `git submodule update --init` would, and follows no URL of `.gitmodules`. */
export const CHECK_OUT_SUBMODULE = String.raw`${FUNCTIONS}
url=$1 path=$2 commit=$3 parent=$4 name=$5 declared=$6
# "git submodule sync" puts the declared URL back.
clone -c "url.$url.insteadOf=$declared"
obtain
check_out --detach
cd "$parent"
git config "submodule.$name.url" "$url"
git config "submodule.$name.active" true
said=$(git --literal-pathspecs submodule absorbgitdirs -- "$path" 2>&1) || { printf '%s\n' "$said" >&2; exit 1; }
echo "Checked out the submodule $path at $commit" >&2
`;

/**
 * Leaves of the checkout that it starts in only what belongs in a snapshot. Each later sandbox then writes its own
 * commit's files. They are newer than any build output, and in an overlay their folders can be renamed.
 */
export const REMOVE_TRACKED = `${FUNCTIONS}remove_tracked`;
