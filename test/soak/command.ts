import { hostCheck } from '../support/home.ts';

/** An item's number says what happens to it. */
export function planOf(factory: string, item: number) {
  const digit = item % 10;
  return {
    name: `${factory}-${item}`,
    /** It fails `sound`, although its build records a pass for it. */
    isUnsound: item % 5 === 0,
    /** Its command fails, with work that is not pushed. */
    commandFails: digit === 3,
    /** It works for five minutes, in which its host is destroyed. */
    losesHost: factory === 'beta' && item % 20 === 4,
    /** Each of the two passes alone. Together they fail `apart`. */
    rival: { 6: item + 1, 7: item - 1 }[digit],
    mergesItself: digit === 8,
    asks: digit === 9,
  };
}

/** Each run leaves a line in the log, a line in `runs`, a finding and an artifact. */
export const COMMAND = `set -e
  name=$(git branch --show-current | cut -d / -f 2)-$OUTERLAYER_ITEM
  mkdir -p items/$name
  cd items/$name
  echo run >> runs
  echo began
  outerlayer emit finding --title Began --severity low
  case $name in
    beta-4 | beta-*[02468]4) [ -e clock ] || for _ in $(seq 1500); do date +%s%3N >> clock; sleep 0.2; done ;;
    *9) [ -s answer ] || outerlayer ask 'Which colour?' > answer ;;
  esac
  echo $OUTERLAYER_ITEM > item.txt
  git add .
  git commit -q -m "Build $name"
  git push -q
  outerlayer emit artifact item.txt
  outerlayer emit sound --result pass || true
  outerlayer work open-pr
  case $name in *3) echo unpushed >> left.txt; exit 42 ;; esac`;

export const FILES = {
  'items/README': 'Each item adds a folder.\n',
  ...hostCheck('sound', `! ls items | grep '[05]$'`),
  ...hostCheck('apart', `! ls items | sed -n 's/[67]$//p' | sort | uniq -d | grep .`),
};
