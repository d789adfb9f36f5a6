// The tables of counters and metrics, as they stood at the end.

function showReadings() {
  const metrics = rowsOf(report.metrics);
  const inUnit = (key, label) => ({key, label, format: (value, {unit}) => formatterFor(unit)(value)});
  bindInput(byId('readings-filter'), 'readings');
  new Table('metrics', {noun: 'metric', filter: 'readings'}).show([
    textColumn('name', 'Metric'),
    countColumn('count', 'Samples'),
    inUnit('sum', 'Sum'),
    inUnit('min', 'Min'),
    {...inUnit('mean', 'Mean'), value: ({sum, count}) => sum / Number(count)},
    ...['p50', 'p90', 'p99'].map((key) => inUnit(key, key)),
    inUnit('max', 'Max'),
    metrics.some(({nan_count}) => nan_count > 0) && countColumn('nan_count', 'NaNs')], metrics);
  new Table('counters', {noun: 'counter', filter: 'readings'}).show(
    [textColumn('name', 'Counter'), countColumn('value', 'Value')], rowsOf(report.counters));
}
