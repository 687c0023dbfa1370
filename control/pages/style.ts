export const STYLE = `
:root {
  color-scheme: light dark;
  --page: #f6f7f9; --card: #fff; --line: #dde1e6; --text: #1c2128; --faint: #59636e;
  --active: #0b5fcc; --good: #16733a; --bad: #c2262e; --pending: #8a5c00;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #0f1217; --card: #181c23; --line: #313843; --text: #e4e8ee; --faint: #9aa4b1;
    --active: #6cb0ff; --good: #5fcf80; --bad: #ff8585; --pending: #e3b341;
  }
}
* { box-sizing: border-box; }
body { margin: 0; background: var(--page); color: var(--text); font: 15px/1.5 system-ui, sans-serif; }
main { max-width: 68rem; margin: 0 auto; padding: 1.5rem 1rem 3rem; overflow-wrap: break-word; }
h1 { margin: 0 0 1rem; font-size: 1.5rem; line-height: 1.3; }
h2 { margin: 1.5rem 0 .5rem; font-size: 1rem; }
a { color: var(--active); text-decoration: none; }
a:hover { text-decoration: underline; }
code { font: .9em ui-monospace, monospace; }
time { white-space: nowrap; }
summary { margin-top: .25rem; color: var(--faint); cursor: pointer; }
[role=alert], [role=status] { padding: .6rem 1rem; border: 1px solid; border-radius: 8px; color: var(--bad); }
[role=status] { color: var(--good); }

header {
  display: flex; flex-wrap: wrap; align-items: center; gap: .5rem 1.5rem; min-height: 3.4rem;
  padding: .5rem max(1rem, 50% - 33rem); border-bottom: 1px solid var(--line); background: var(--card);
}
.brand { color: inherit; font-weight: 700; }
nav { display: flex; flex: 1; gap: 1.25rem; }
nav a { color: var(--faint); }
nav a[aria-current=true] { color: var(--text); font-weight: 600; }
.tabs { flex-wrap: wrap; gap: 0 1.5rem; margin-bottom: 1rem; border-bottom: 1px solid var(--line); }
.tabs a { padding: .5rem 0; }
.tabs a[aria-current=true] { box-shadow: 0 2px var(--active); }

.card { margin: 0 0 1rem; padding: 1rem; border: 1px solid var(--line); border-radius: 8px; background: var(--card); }
.card > h2 { margin: 0 0 .25rem; }
.flush { padding: 0; overflow-x: auto; }
.empty { padding: 2rem; color: var(--faint); text-align: center; }
.login { max-width: 26rem; margin: 3rem auto; padding: 1.5rem; }
.login input, .login button, textarea { display: block; width: 100%; margin: .25rem 0 .75rem; }
.title { display: flex; align-items: start; gap: .5rem; }
.title h1 { flex: 1; min-width: 0; margin-bottom: .25rem; }
.number { color: var(--faint); font-weight: 400; }
.verdict { margin-top: 1rem; border-left: 4px solid var(--pending); }
.verdict.pass { border-left-color: var(--good); }
.verdict.flag { border-left-color: var(--bad); }
.notes { color: var(--faint); font-size: .875rem; }
.prose { white-space: pre-wrap; unicode-bidi: isolate; }
.output { margin: .5rem 0; padding: .5rem .75rem; border: 1px solid var(--line); border-radius: 6px; font-size: .8125rem; overflow-x: auto; }
.entry { display: flex; align-items: baseline; gap: .75rem; padding-top: .5rem; }
.entry > :last-child { flex: 1; min-width: 0; }
.flush > .entry { padding: .75rem 1rem; }
.flush > .entry + .entry { border-top: 1px solid var(--line); }
.flush > .entry > .state { min-width: 4.5rem; }
.badge {
  padding: .1rem .55rem; border-radius: 1rem; color: var(--faint); font-size: .8rem; font-weight: 600;
  background: color-mix(in srgb, currentColor 13%, transparent); white-space: nowrap;
}
.good { color: var(--good); } .bad { color: var(--bad); }
.pending { color: var(--pending); } .active { color: var(--active); }

table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: .6rem 1rem; text-align: left; vertical-align: baseline; }
th { color: var(--faint); font-size: .875rem; font-weight: 500; white-space: nowrap; }
.flush td { border-top: 1px solid var(--line); }
td a { overflow-wrap: anywhere; }
.stages { margin: .75rem 0; font-size: .875rem; }
.stages th, .stages td { padding: .15rem 1rem .15rem 0; white-space: nowrap; }
.stages td { text-align: right; }
.stages td:last-child { width: 100%; padding-right: 0; }
.stages svg { width: 100%; height: .6rem; background: var(--page); fill: var(--active); stroke: var(--active); }
.gallery { display: grid; grid-template-columns: repeat(auto-fill, minmax(18rem, 1fr)); gap: 0 1rem; align-items: start; }
.gallery img, .gallery video {
  display: block; width: 100%; height: 12rem; margin-bottom: .75rem; background: var(--page); object-fit: contain;
}

fieldset { min-width: 0; margin: 0; padding: 0; border: 0; }
label[for] { font-weight: 600; }
input, textarea, button {
  padding: .35rem .7rem; border: 1px solid var(--line); border-radius: 6px;
  background: var(--card); color: inherit; font: inherit;
}
input[type=number] { margin-top: .5rem; }
button { padding-inline: 1rem; cursor: pointer; }
.primary { border-color: var(--active); background: var(--active); color: var(--card); font-weight: 600; }
.controls { display: flex; flex-wrap: wrap; align-items: center; gap: .5rem 1.5rem; }
.controls button { margin-left: auto; }
`;
