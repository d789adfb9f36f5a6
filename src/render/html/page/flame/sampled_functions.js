// Puts the functions that samples found into the flame graph of time on the host.

function sampledNodes() {
  return report.sampled_tree.nodes ??=
    flameTree('', rowsOf(report.sampled_tree), (row, inner) => inner + (row.is_function ? Number(row.self_ns) : 0));
}

const rowsUnder = (node) => [node.row, ...node.children.flatMap(rowsUnder)];

// A tree's rows, each followed by those of its functions, which take `sampled_ns` of its self time.
// Samples are not kept by thread or by value, so a row gets them only if it has all of its path's calls.
function withFunctions(rows) {
  const twins = [sampledNodes()[0]];
  return rows.flatMap((row) => {
    const twin = twins[row.depth + 1] = twins[row.depth]?.children.find((child) => child.row.name_id === row.name_id);
    const functions = twin?.row.calls === row.calls ? twin.children.filter((child) => child.row.is_function) : [];
    return functions.length === 0 ? row : [{...row, sampled_ns: sumOf(functions, ({width}) => width)}, ...functions.flatMap(rowsUnder)];
  });
}

function noteOnFunctions(nodes) {
  const countIn = (some) => some.filter(({row}) => row?.is_function).length;
  const [shown, all] = [countIn(nodes), countIn(sampledNodes())];
  return [shown > 0 && 'Green frames are sampled functions, whose times are estimates.',
          shown < all && 'A path that is split by thread or by value is shown without its sampled functions.'];
}
