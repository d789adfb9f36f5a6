// Shows the sections that have something to say, and the controls that they share.

// Each section is [name, whether it has content, what shows it].
function reportSections() {
  const measures = [{value: '', label: 'Host time', graph: hostGraph},
                    ...hasRows(report.launch_tree) ? [{value: 'gpu', label: 'GPU time', graph: gpuGraph}] : []];
  const hasTables = (section) => tablesIn(section).length > 0;
  showIdentity();
  showHeadline();
  byId('nothing').hidden = report.all_threads.calls !== 0;
  bindMenu(byId('thread'), 'thread', [report.all_threads, ...report.threads].map(({label}) => label), {zoom: '', path: ''});
  return [
    ['build', hasTables('build'), () => showPlainTables('build', withMeter('by_detail', 'total_ns'))],
    ['findings', report.overview.length + report.findings.length + report.finding_notes.length > 0 || report.job, showFindings],
    ['unfinished', hasRows(report.unfinished, report.last_calls), showUnfinished],
    ['timeline', report.moments.length > 0, () => new Timeline()],
    ['ranks', report.job, showRanks],
    ['steps', report.steps.length > 0, showSteps],
    ['flame', hasRows(report.all_threads.tree), () => new Flame(measures)],
    ['scopes', hasRows(report.all_threads.scopes), showScopes],
    ['run', report.timelines.length > 0, showRun],
    ['devices', hasRows(report.device_ops, report.devices), showDevices],
    ['readings', hasRows(report.counters, report.metrics), showReadings],
    ['others', hasTables('others'), () => showPlainTables('others')]];
}

function diffSections() {
  const measures = [{value: '', label: 'After', graph: () => diffGraph('after')},
                    {value: 'before', label: 'Before', graph: () => diffGraph('before')}];
  showDiffHeader();
  return [
    ['findings', true, showVerdicts],
    ['flame', hasRows(report.diff.tree), () => new Flame(measures)],
    ['changes', changeTabs().length > 0, showChanges]];
}

watch(['theme'], () => document.documentElement.dataset.theme = stateOf('theme'));
byId('theme').onclick = () => {
  const system = matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light';
  const next = (stateOf('theme') || system) === 'dark' ? 'light' : 'dark';
  setState({theme: next === system ? '' : next});
};

showNotices();
showArgumentKeys();
for (const [name, hasContent, show] of report.diff ? diffSections() : reportSections()) {
  if (!hasContent) continue;
  const section = byId(`${name}-section`);
  section.hidden = false;
  section.tabIndex = -1;
  show();
  byId('jumps').append(button(section.querySelector('h2').textContent, () => goToSection(name)));
}

// It goes to the search of the timeline from there, and otherwise to that of the flame graph.
addEventListener('keydown', (event) => {
  if (event.target.matches('input, select')) return;
  pressKey(event, {'/': () => byId(event.target.closest('#timeline-section') ? 'find' : 'search').focus()});
});
