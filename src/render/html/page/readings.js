// The tables of counters and metrics, as they stood at the end.

function showReadings() {
  const metrics = rowsOf(report.metrics);
  bindInput(byId('readings-filter'), 'readings');
  new Table('metrics', {noun: 'metric', filter: 'readings'}).show(
    columnsOf(report.metrics, {nan_count: metrics.some(({nan_count}) => nan_count > 0) && {}}), metrics);
  new Table('counters', {noun: 'counter', filter: 'readings'}).show(columnsOf(report.counters), rowsOf(report.counters));
}
