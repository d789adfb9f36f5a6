// The latency histogram of a row that has `bars`, `calls`, `min_ns`, `max_ns` and percentiles.
// Time is on a logarithmic axis. Bars differ in width, so it is their area that shows the calls.

function histogram(row) {
  const end = BigInt(row.max_ns) + 1n;
  const logOf = (ns) => Math.log1p(Number(BigInt(ns) - BigInt(row.min_ns)) / (Number(row.min_ns) + 1));
  const margin = row.bars.length === 2 ? 0.45 : 0;  // A lone bar should not look like a spread.
  const placeOf = (ns) => margin + (1 - 2 * margin) * logOf(ns) / logOf(end);
  const middleOf = (ns) => (placeOf(ns) + placeOf(BigInt(ns) + 1n)) / 2;

  const bars = [];
  for (let i = 0; i < row.bars.length; i += 2) {
    const [low, count, next = end] = row.bars.slice(i, i + 3);
    const left = placeOf(low);
    const width = placeOf(next) - left;
    // The last bar stops at the maximum and may be a sliver, which would dwarf the rest.
    const density = Number(count) / Math.max(width, 0.5 / 40);
    if (count > 0) bars.push({low, high: BigInt(next) - 1n, count, left, width, density});
  }
  const densest = Math.max(...bars.map(({density}) => density));

  const describe = ({low, high, count}) => [
    formatQuantity(count, 'call'),
    [['From', formatExactNs(low)], ['To', formatExactNs(high)], ['Share', formatShare(count, row.calls)]]];
  const columns = bars.map((bar) => html('div', {
    class: 'column',
    role: 'img',
    'aria-label': `${formatQuantity(bar.count, 'call')} from ${formatExactNs(bar.low)} to ${formatExactNs(bar.high)}`,
    style: {left: percent(bar.left), width: percent(bar.width)},
    onpointermove: (event) => showTooltip(event.clientX, event.clientY, ...describe(bar)),
    onpointerleave: hideTooltip,
  }, html('div', {style: {height: percent(bar.density / densest)}})));

  // Percentiles that lie close together share a label.
  const lines = [];
  const groups = [];
  for (const name of ['p50', 'p90', 'p99']) {
    const at = middleOf(row[`${name}_ns`]);
    lines.push(html('div', {class: 'percentile', style: {left: percent(at)}}));
    if (!(at - groups.at(-1)?.to < 0.11)) groups.push({from: at, names: []});
    groups.at(-1).to = at;
    groups.at(-1).names.push(name);
  }
  const labels = groups.map(({from, to, names}) => {
    const reach = 0.035 * names.length;
    return html('span', {class: 'percentiles', style: {left: percent(clamp((from + to) / 2, reach, 1 - reach))}},
                names.join(' '));
  });

  const valueAt = (part) => Number(row.min_ns) + (Number(row.min_ns) + 1) * Math.expm1(part * logOf(end));
  const ticks = margin > 0 ? [[0.5, formatBetween(formatDuration, row.min_ns, row.max_ns)]] : [
    [0, formatDuration(row.min_ns)],
    ...[1 / 3, 2 / 3].map((part) => [part, formatDuration(valueAt(part))]),
    [1, formatDuration(row.max_ns)]];
  return html('div', {class: 'histogram'}, html('div', {class: 'plot'}, columns, lines, labels), axis(ticks));
}
