// Shows the sections that have something to say, and the controls that they share.

const hasRows = (...tables) => tables.some(({rows}) => rows.length > 0);
const sections = [
  ['unfinished', hasRows(report.unfinished, report.last_calls), showUnfinished],
  ['flame', hasRows(report.all_threads.tree), () => new Flame()],
  ['scopes', hasRows(report.all_threads.scopes), showScopes],
  ['run', report.timelines.length > 0, showRun],
  ['devices', hasRows(report.device_ops, report.devices), showDevices],
  ['readings', hasRows(report.counters, report.metrics), showReadings],
];

watch(['theme'], () => document.documentElement.dataset.theme = stateOf('theme'));
byId('theme').onclick = () => {
  const system = matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light';
  const next = (stateOf('theme') || system) === 'dark' ? 'light' : 'dark';
  setState({theme: next === system ? '' : next});
};

showIdentity();
showHeadline();
showNotices();
byId('nothing').hidden = report.all_threads.calls !== 0;
bindMenu(byId('thread'), 'thread', [report.all_threads, ...report.threads].map(({label}) => label), {zoom: ''});
for (const [name, hasContent, show] of sections) {
  if (!hasContent) continue;
  const section = byId(`${name}-section`);
  section.hidden = false;
  section.tabIndex = -1;
  const onclick = () => {
    section.scrollIntoView();
    section.focus();
  };
  byId('jumps').append(html('button', {type: 'button', onclick}, section.querySelector('h2').textContent));
  show();
}

addEventListener('keydown', (event) => {
  if (event.key !== '/' || event.target.matches('input, select')) return;
  event.preventDefault();
  byId('search').focus();
});
