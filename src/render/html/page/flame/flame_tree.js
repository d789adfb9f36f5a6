// The flame graph's model: call paths with their widths, and which of them to draw where.

// Nodes by id, with the root first and each before its children, from rows in depth-first order.
// `widthOf(row, inner)` gives a row's width from that of its children.
function flameTree(rootName, rows, widthOf) {
  const root = {id: 0, name: rootName, level: 0, children: []};
  const nodes = [root];
  const path = [root];
  for (const row of rows) {
    const node = {id: nodes.length, name: row.label ?? row.name, level: row.depth + 1, row, parent: path[row.depth], children: []};
    node.parent.children.push(node);
    nodes.push(path[node.level] = node);
  }
  for (const node of nodes.toReversed()) {
    node.children = node.children.filter(({width}) => width > 0).sort((a, b) => b.width - a.width);
    const inner = sumOf(node.children, ({width}) => width);
    node.width = node.row ? widthOf(node.row, inner) : inner;
  }
  return nodes;
}

// The rows from the outermost to this node's own.
const pathTo = (node) => node.row ? [...pathTo(node.parent), node.row] : [];

// Marks each node's `matches` and `holdsMatch`. Returns the matches, widest first, and the width
// that they cover, in which one inside another counts once.
function searchFlame(nodes, query) {
  const matches = matcher(query);
  let width = 0;
  for (const node of nodes) {
    node.holdsMatch = node.matches = query.trim() !== '' && node.id > 0 && node.width > 0 && matches(node.name);
    node.isCovered = node.matches || node.parent?.isCovered;
    if (node.matches && !node.parent.isCovered) width += node.width;
  }
  for (const node of nodes.toReversed()) if (node.holdsMatch && node.parent) node.parent.holdsMatch = true;
  return {found: nodes.filter((node) => node.matches).sort((a, b) => b.width - a.width), width};
}

// Frames {node, level, left, width}, where 1 is the full width. The `focus` fills it, less its first
// `skip` children. Children narrower than `least` become one frame, which has them as `rest`.
function layOutFlame(focus, skip, least) {
  const frames = [];
  for (let node = focus.parent; node; node = node.parent) {
    frames.unshift({node, level: node.level, left: 0, width: 1, isAbove: true});
  }
  const widthOf = (nodes) => sumOf(nodes, ({width}) => width);
  const whole = skip > 0 ? widthOf(focus.children.slice(skip)) : focus.width;
  const addChildren = (node, first, left) => {
    for (let i = first; i < node.children.length; ++i) {
      const child = node.children[i];
      const frame = {node: child, level: child.level, left, width: child.width / whole};
      if (frame.width < least) {
        const rest = node.children.slice(i);
        const width = widthOf(rest) / whole;
        if (width >= least / 2 || rest.some(({holdsMatch}) => holdsMatch)) {
          frames.push({...frame, node, width, rest, skip: i});
        }
        return;
      }
      frames.push(frame);
      addChildren(child, 0, left);
      left += frame.width;
    }
  };
  frames.push({node: focus, level: focus.level, left: 0, width: 1, isAbove: skip > 0 || focus.id === 0});
  addChildren(focus, skip, 0);
  return frames;
}
