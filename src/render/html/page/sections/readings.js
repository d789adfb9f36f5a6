// The tables of counters and metrics, as they stood at the end.

function showReadings() {
  bindInput(byId('readings-filter'), 'readings');
  new Table('metrics', {noun: 'metric', filter: 'readings'}).show(columnsOf(report.metrics), rowsOf(report.metrics));
  new Table('counters', {noun: 'counter', filter: 'readings'}).show(columnsOf(report.counters), rowsOf(report.counters));
}
