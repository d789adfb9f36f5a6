// The flame graph of device work, whose leaves are kernels, copies and sets under the scopes that launched them.

const launchTree = (name, rows) => flameTree(name, rows, (row, inner) => inner + Number(row.gpu_ns));

function launchNodes() {
  return report.launch_tree.nodes ??= launchTree(report.all_threads.label, rowsOf(report.launch_tree));
}

const isSamePath = (a, b) => a.level === b.level && (!a.row || (a.row.name_id === b.row.name_id && isSamePath(a.parent, b.parent)));

// Launches are not kept by thread, so one thread's graph has the outermost scopes that it shares with others.
function gpuGraph() {
  const view = viewOf(stateOf('thread'));
  const isAll = view === report.all_threads;
  const roots = new Set(rowsOf(view.tree).filter(({depth}) => depth === 0).map(({name_id}) => name_id));
  const nodes = isAll ? launchNodes() :
    launchTree(view.label, launchNodes().filter((node) => roots.has(pathTo(node)[0]?.name_id)).map(({row}) => row));
  const opOf = ({name_id}) => rowsOf(report.device_ops).find((op) => op.name_id === name_id && isWork(op));
  return {
    nodes,
    kind: 'gpu',
    note: `Widths are the device work launched inside each scope${isAll ? '' : ', on any thread that has it'}.`,
    caption: ({width}) => formatDuration(width),
    figures: ({row, width}) => [row.is_op && ['Calls', formatCount(row.calls)], timeEntry('GPU', width)],
    choice: (node) => {
      if (node.row.is_op) return {op: opOf(node.row)?.index ?? '', ops: ''};
      const twin = hostNodes(view).find((each) => isSamePath(each, node));
      return twin ? {scope: twin.row.label_id, path: twin.id, scopes: ''} : {};
    },
    isChosen: ({row}) => row.is_op ? String(opOf(row)?.index) === stateOf('op') : String(row.name_id) === stateOf('scope'),
  };
}

// The device work in and under the launch tree's nodes that `isWanted`: {op, ns}, the longest first.
function workUnder(isWanted) {
  const isInside = new Set();
  const byName = new Map();
  for (const node of launchNodes()) {
    if (!node.row || !(isInside.has(node.parent) || (!node.row.is_op && isWanted(node)))) continue;
    isInside.add(node);
    if (node.row.is_op) byName.set(node.row.name_id, (byName.get(node.row.name_id) ?? 0) + Number(node.row.gpu_ns));
  }
  return rowsOf(report.device_ops).filter((op) => isWork(op) && byName.has(op.name_id))
    .map((op) => ({op, ns: byName.get(op.name_id)})).sort((a, b) => b.ns - a.ns);
}
