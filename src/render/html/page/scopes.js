// The table of scopes, with a row for each name.

function showScopes() {
  const showDetails = (row) => {
    const isAll = viewOf(stateOf('thread')) === report.all_threads;  // Launches are not kept by thread.
    setChildren(byId('scope-details'), row && [
      details(row, row.type, [timeEntry('Total', row.total_ns), timeEntry('Self', row.self_ns),
                              row.gpu_ns > 0 && timeEntry('GPU', row.gpu_ns)]),
      isAll && launchList('Launches directly', rowsOf(report.launches).filter(({scope_id}) => scope_id === row.name_id), 'name')]);
  };
  bindInput(byId('scopes-filter'), 'scopes');
  const table = new Table('scopes', {noun: 'scope', sort: '-total_ns', filter: 'scopes', choice: 'scope',
                                     firstRows: 10, keyOf: (row) => row.name_id, onChoice: showDetails});
  watch(['thread'], () => {
    const view = viewOf(stateOf('thread'));
    const rows = rowsOf(view.scopes);
    const whole = Number(view.recorded_ns);
    const uncovered = whole - Number(view.covered_ns);
    byId('no-scope').textContent =
      uncovered > 0 ? `${view.uncovered_name}: ${formatDuration(uncovered)}, ${formatShare(uncovered, whole)}` : '';
    table.show(columnsOf(view.scopes, {
      name: {part: (row) => Number(row.total_ns) / whole},
      total_ns: {help: 'All calls added, with a name counted once while it is nested in itself'},
      self_ns: {help: 'The time outside any scope within it'},
      share: {help: "Total, over the recording's time on the threads shown"},
      gpu_ns: rows.some(({gpu_ns}) => gpu_ns > 0) && {help: 'Device work launched inside it'},
      min_ns: false, mean_ns: false, p90_ns: false}), rows);
  });
}
