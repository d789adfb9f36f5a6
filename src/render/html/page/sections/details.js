// The panel beside a table, about its chosen row.

// `totals` are up to three entries for definitions(). `remark` goes above the figures.
function details(row, kind, totals, remark) {
  const spread = ['p50', 'p90', 'p99', 'Min', 'Mean', 'Max'].map((label) =>
    timeEntry(label, row[`${label.toLowerCase()}_ns`]));
  return [
    html('div', {}, html('h3', {}, row.label ?? row.name), html('p', {class: 'hint'}, `${kind} · ${formatQuantity(row.calls, 'call')}`), remark),
    row.bars.length > 0 && histogram(row),
    html('dl', {class: 'figures'}, definitions([...spread, ...totals]))];
}

// A list of {name, ns, open}, with the first few in view. One that can be opened is a link.
function relatedList(title, items) {
  const FIRST = 4;
  const lines = (some) => some.map(({name, ns, open}) => html('div', {},
    open ? link(name, open) : html('span', {class: 'clip', title: name}, name),
    html('span', {title: formatExactNs(ns)}, formatDuration(ns))));
  const showAll = () => {
    setChildren(list, lines(items));
    list.querySelectorAll('button')[FIRST]?.focus();
  };
  const list = html('div', {class: 'items'}, lines(items.slice(0, FIRST)),
    items.length > FIRST && button(`Show all ${formatCount(items.length)}`, showAll));
  return items.length > 0 && html('div', {class: 'related'}, html('h4', {class: 'hint'}, title), list);
}
