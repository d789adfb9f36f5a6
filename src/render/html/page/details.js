// The panel beside a table, about its chosen row.

// `totals` are three entries for definitions().
function details(row, kind, totals) {
  const spread = ['p50', 'p90', 'p99', 'Min', 'Mean', 'Max'].map((label) =>
    timeEntry(label, row[`${label.toLowerCase()}_ns`]));
  return [
    html('div', {}, html('h3', {}, row.name), html('p', {class: 'hint'}, `${kind} · ${formatQuantity(row.calls, 'call')}`)),
    histogram(row),
    html('dl', {class: 'figures'}, definitions([...spread, ...totals]))];
}

// The heaviest of some rows of report.launches, by the text in their column `key`.
function launchList(title, launches, key) {
  const SHOWN = 4;
  const rest = launches.length - SHOWN;
  return launches.length > 0 && html('div', {class: 'related'},
    html('h4', {class: 'hint'}, title),
    launches.slice(0, SHOWN).map((launch) => html('div', {},
      html('span', {class: 'clip', title: launch[key]}, launch[key]),
      html('span', {title: formatExactNs(launch.sum_ns)}, formatDuration(launch.sum_ns)))),
    rest > 0 && html('p', {class: 'hint'}, `and ${formatCount(rest)} more`));
}
