// The latency histogram of a row that has `bars`, `calls`, `min_ns`, `max_ns` and percentiles.
// Time is on a logarithmic axis. Bars differ in width, so it is their area that shows the calls.

// The axis spans `range`, which is wider than the row's own where two histograms share it.
function histogram(row, range = row) {
  const least = BigInt(range.min_ns);
  const logOf = (ns) => Math.log1p(Number(BigInt(ns) - least) / (Number(least) + 1));
  const whole = logOf(BigInt(range.max_ns) + 1n);
  const isLoneBar = row.bars.length === 2 && row.min_ns === range.min_ns && row.max_ns === range.max_ns;
  const margin = isLoneBar ? 0.45 : 0;  // It should not look like a spread.
  const placeOf = (ns) => margin + (1 - 2 * margin) * logOf(ns) / whole;

  const bars = [];
  for (let i = 0; i < row.bars.length; i += 2) {
    const [low, count, next = BigInt(row.max_ns) + 1n] = row.bars.slice(i, i + 3);
    const left = placeOf(low);
    const width = placeOf(next) - left;
    // The last bar stops at the maximum and may be a sliver, which would dwarf the rest.
    const density = Number(count) / Math.max(width, 0.5 / 40);
    if (count > 0) bars.push({low, high: BigInt(next) - 1n, count, left, width, density});
  }
  const densest = Math.max(...bars.map(({density}) => density));
  for (const bar of bars) {
    bar.label = `${formatQuantity(bar.count, 'call')} from ${formatExactNs(bar.low)} to ${formatExactNs(bar.high)}`;
    bar.content = html('div', {style: {height: percent(bar.density / densest)}});
  }
  const plot = barPlot('Histogram', bars, ({low, high, count}) => [
    formatQuantity(count, 'call'),
    [['From', formatExactNs(low)], ['To', formatExactNs(high)], ['Share', formatShare(count, row.calls)]]]);
  plot.append(...percentileMarks(row, (ns) => (placeOf(ns) + placeOf(BigInt(ns) + 1n)) / 2));

  const valueAt = (part) => Number(least) + (Number(least) + 1) * Math.expm1(part * whole);
  const ticks = isLoneBar ? [[0.5, formatBetween(formatDuration, row.min_ns, row.max_ns)]] : [
    [0, formatDuration(range.min_ns)],
    ...[1 / 3, 2 / 3].map((part) => [part, formatDuration(valueAt(part))]),
    [1, formatDuration(range.max_ns)]];
  return html('div', {class: 'histogram'}, plot, axis(ticks));
}

// Percentiles that lie close together share a label.
function percentileMarks(row, placeOf) {
  const lines = [];
  const groups = [];
  for (const name of ['p50', 'p90', 'p99']) {
    const at = placeOf(row[`${name}_ns`]);
    lines.push(html('div', {class: 'percentile', style: {left: percent(at)}}));
    if (!(at - groups.at(-1)?.to < 0.16)) groups.push({from: at, names: []});
    groups.at(-1).to = at;
    groups.at(-1).names.push(name);
  }
  return [...lines, ...groups.map(({from, to, names}) => {
    const reach = 0.04 * names.length;
    return html('span', {class: 'percentiles', style: {left: percent(clamp((from + to) / 2, reach, 1 - reach))}},
                names.join(' '));
  })];
}
