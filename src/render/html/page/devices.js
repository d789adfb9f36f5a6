// The tables of device operations and of devices.

function showDevices() {
  const ops = rowsOf(report.device_ops);
  const isWork = ({kind}) => kind !== 'sync' && kind !== 'annotation';
  const whole = ops.filter(isWork).reduce((sum, {sum_ns}) => sum + Number(sum_ns), 0);

  const showDetails = (op) => setChildren(byId('op-details'), op && [
    details(op, op.kind, [
      timeEntry('Total', op.sum_ns),
      op.bytes > 0 && ['Bytes', formatBytes(op.bytes), `${formatCount(op.bytes)} B`],
      op.bytes > 0 && op.sum_ns > 0 && ['Rate', `${formatBytes(1e9 * Number(op.bytes) / Number(op.sum_ns))}/s`]]),
    launchList('Launched by', rowsOf(report.launches).filter(({name_id, kind}) => name_id === op.name_id && kind === op.kind), 'scope')]);
  bindInput(byId('ops-filter'), 'ops');
  const columns = columnsOf(report.device_ops, {
    name: {part: (op) => isWork(op) ? Number(op.sum_ns) / whole : 0},
    min_ns: false, mean_ns: false, p90_ns: false, bytes: false, bytes_per_second: false});
  columns.splice(columns.findIndex(({key}) => key === 'sum_ns') + 1, 0, {
    key: 'share', label: 'Share', help: 'Of the kernels, copies and sets in this report. Waits and annotations are not work',
    value: (op) => isWork(op) ? op.sum_ns : 0, format: (ns, op) => isWork(op) ? formatShare(ns, whole) : NONE});
  new Table('ops', {noun: 'operation', sort: '-share', filter: 'ops', choice: 'op',
                    keyOf: (op) => op.index, onChoice: showDetails}).show(columns, ops);

  new Table('devices', {noun: 'device'}).show(columnsOf(report.devices, {
    device: report.files.length > 1 ? {label: 'Device, over all recordings'} : {},
    busy_ns: {help: 'The time that any kernel, copy or set covers'},
    idle_ns: {help: 'The rest of the time from its first work to its last'},
    comm_compute_overlap_ns: {help: 'Compute and communication at once'}}), rowsOf(report.devices));
}
