// The table of scopes, with a row for each name and set of values.

let scopeTable;

// What leads to a scope's row, or undefined if the page has none for that name.
function scopeOpener(name) {
  const row = rowsOf(report.all_threads.scopes).find((each) => each.name === name);
  return row && (() => {
    setState({scope: row.label_id, path: '', scopes: '', ...stateOf('thread') && {thread: '', zoom: ''}}, true);
    goToSection('scopes');
    scopeTable.reveal();
  });
}

// In a path, all numbered steps have one name, and work on a request has the request's.
const nameInPaths = (name) => name.replace(/^(ProfilerStep#)\d+$/, '$1*').replace(/^working on /, '');

// Whether a call of a row's name is on the view's thread, has the row's values, and lies on any `path`.
function callTest(view, row, path) {
  const values = view.scopes.columns.filter(([key]) => key.startsWith('by_')).map(([key, label]) =>
    [label, row[key] === null || row[`${key}_id`] === null ? undefined : `${label}=${row[key]}`]);
  const spell = (names) => names.map(nameInPaths).join('\n');
  const callers = path && spell(pathTo(path.parent).map(({name}) => name));
  return (excerpt, call) => {
    const {name} = excerpt.lanes[excerpt.laneOf[call]];
    return !excerpt.isOnDevice(call) &&
      (view === report.all_threads || view.label === (report.job ? `${excerpt.data.label}/${name}` : name)) &&
      values.every(([key, text]) => excerpt.argument(call, key) === text) &&
      (!path || spell(excerpt.around(call).map((outer) => textOf(excerpt.names[outer]))) === callers);
  };
}

// For a name on several paths, it has the figures of the one that was zoomed to, or says that they are of all.
function scopeDetails(row) {
  const view = viewOf(stateOf('thread'));
  const paths = hostNodes(view).filter((node) => node.row?.label_id === row.label_id && node.row.calls > 0);
  const path = paths.length > 1 && paths.find(({id}) => String(id) === stateOf('path'));
  const own = path ? {...path.row, ...rowsOf(view.paths).find((each) => each.path === path.row.index)} : row;
  const remark = paths.length > 1 && html('p', {class: 'path hint'}, !path ? `All ${formatCount(paths.length)} paths together` : [
    path.parent.row ? `Only in ${pathTo(path.parent).map(({label}) => label).join(' › ')}. ` : 'Only outside other scopes. ',
    link(`All ${formatCount(paths.length)} paths`, () => {
      setState({path: ''});
      scopeTable.reveal();
    })]);

  const work = workUnder((node) => path ? isSamePath(node, path) : node.row.name_id === row.name_id);
  const isOfOthersToo = view !== report.all_threads || row.label_id !== row.name_id;
  return [
    details(own, row.type, [timeEntry('Total', own.total_ns), timeEntry('Self', own.self_ns),
                            own.gpu_ns > 0 && timeEntry('GPU', own.gpu_ns)], remark),
    longestCallLink(own, callTest(view, row, path)),
    relatedList(`Device work launched inside${isOfOthersToo ? ', on any thread and with any value' : ''}`,
                work.map(({op, ns}) => ({name: op.name, ns, open: opOpener(op)})))];
}

function showScopes() {
  bindInput(byId('scopes-filter'), 'scopes', {scope: '', path: ''});
  scopeTable = new Table('scopes', {noun: 'scope', firstRows: 10, filter: 'scopes', choice: {
    key: 'scope', clears: ['path'], keyOf: (row) => row.label_id, panel: byId('scope-details'), describe: scopeDetails}});
  watch(['thread', 'measure'], () => {
    const view = viewOf(stateOf('thread'));
    const rows = rowsOf(view.scopes);
    const whole = Number(view.recorded_ns);
    const uncovered = whole - Number(view.covered_ns);
    byId('no-scope').textContent =
      uncovered > 0 ? `${view.uncovered_name}: ${formatDuration(uncovered)}, ${formatShare(uncovered, whole)}` : '';
    scopeTable.sort = stateOf('measure') === 'gpu' ? '-gpu_ns' : '-total_ns';
    scopeTable.show(columnsOf(view.scopes, {
      name: {part: (row) => Number(row.total_ns) / whole},
      total_ns: {help: 'All calls added, with a name counted once while it is nested in itself'},
      self_ns: {help: 'The time outside any scope within it'},
      share: {help: "Total, over the recording's time on the threads shown"},
      // Nearly all work goes through one runtime call, which would head the table and say nothing.
      gpu_ns: rows.some(({gpu_ns}) => gpu_ns > 0) &&
        {help: 'Device work launched inside it', value: (row) => row.type === 'CudaRuntime' ? null : row.gpu_ns},
      min_ns: false, mean_ns: false, p90_ns: false}), rows);
  });
}
