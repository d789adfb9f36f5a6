// The flame graph of time on the host.

// Widths are built from self times, which add up whatever is open, detached or on another thread;
// totals would not. Only a report that is narrowed to some rows lacks self times, and then totals stand in.
function hostNodes(view) {
  if (view.nodes) return view.nodes;
  const rows = rowsOf(view.tree);
  const lacksRows = rows.reduce((sum, {self_ns}) => sum + BigInt(self_ns), 0n) < BigInt(view.covered_ns);
  return view.nodes = flameTree(view.label, rows, (row, inner) =>
    Math.max(inner + Number(row.self_ns), lacksRows ? Number(row.total_ns) : 0));
}

function hostGraph() {
  const nodes = hostNodes(viewOf(stateOf('thread')));
  const isNarrower = (node) => node.row?.total_ns > node.width && node.row.total_ns < 2 ** 53;
  return {
    nodes,
    kind: 'host',
    note: nodes.some(isNarrower) ? 'Widths add up self times, so they leave out time that is detached, asynchronous or overlapping.' : '',
    caption: ({row}) => row.calls > 0 && formatDuration(row.total_ns),
    figures: ({row}) => row.calls === 0 ? [['Calls', 'none finished']] :
      [['Calls', formatCount(row.calls)], timeEntry('Total', row.total_ns), timeEntry('Self', row.self_ns),
       row.gpu_ns > 0 && timeEntry('GPU', row.gpu_ns)],
    choice: ({id, row}) => ({scope: row.label_id, path: id, scopes: ''}),
    isChosen: ({id, row}) => stateOf('path') ? String(id) === stateOf('path') : String(row.label_id) === stateOf('scope'),
  };
}
