// The flame graph of time on the host.

// Widths are built from self times, which add up whatever is open, detached or on another thread;
// totals would not. Only a report that is narrowed to some rows lacks self times, and then totals stand in.
function hostNodes(view) {
  if (view.nodes) return view.nodes;
  const rows = rowsOf(view.tree);
  const lacksRows = rows.reduce((sum, {self_ns}) => sum + BigInt(self_ns), 0n) < BigInt(view.covered_ns);
  return view.nodes = flameTree(view.label, withFunctions(rows), (row, inner) =>
    Math.max(inner + Math.max(0, Number(row.self_ns) - (row.sampled_ns ?? 0)), lacksRows ? Number(row.total_ns ?? 0) : 0));
}

function hostGraph() {
  const nodes = hostNodes(viewOf(stateOf('thread')));
  const isNarrower = (node) => node.row?.total_ns > node.width && node.row.total_ns < 2 ** 53;
  const choice = ({id, row, parent}) => row.is_function ? choice(parent) : {scope: row.label_id, path: id, scopes: ''};
  return {
    nodes,
    kind: 'host',
    note: [nodes.some(isNarrower) && 'Widths add up self times, so they leave out time that is detached, asynchronous or overlapping.',
           ...noteOnFunctions(nodes)].filter(Boolean).join(' '),
    caption: ({row, width}) => row.is_function ? formatDuration(width) : row.calls > 0 && formatDuration(row.total_ns),
    figures: ({row, width}) => row.is_function ? [timeEntry('Sampled', width), timeEntry('Self', row.self_ns)] :
      row.calls === 0 ? [['Calls', 'none finished']] :
      [['Calls', formatCount(row.calls)], timeEntry('Total', row.total_ns), timeEntry('Self', row.self_ns),
       row.gpu_ns > 0 && timeEntry('GPU', row.gpu_ns)],
    choice,
    isChosen: ({id, row}) => stateOf('path') ? String(id) === stateOf('path') : String(row.label_id) === stateOf('scope'),
  };
}
