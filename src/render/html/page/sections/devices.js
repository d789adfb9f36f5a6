// The tables of device operations and of devices.

let opTable;

const isWork = ({kind}) => kind !== 'sync' && kind !== 'annotation';

const opOpener = (op) => () => {
  setState({op: op.index, ops: ''});
  goToSection('devices');
  opTable.reveal();
};

function opDetails(op) {
  const launches = rowsOf(report.launches).filter(({name_id, kind}) => name_id === op.name_id && kind === op.kind);
  return [
    details(op, op.kind, [
      timeEntry('Total', op.sum_ns),
      op.bytes > 0 && ['Bytes', formatBytes(op.bytes), `${formatCount(op.bytes)} B`],
      op.bytes > 0 && op.sum_ns > 0 && ['Rate', `${formatBytes(1e9 * Number(op.bytes) / Number(op.sum_ns))}/s`]]),
    longestCallLink(op, (excerpt, call) => excerpt.isOnDevice(call)),
    relatedList('Launched by', launches.map(({scope, sum_ns}) => ({name: scope, ns: sum_ns, open: scopeOpener(scope)})))];
}

function showDevices() {
  const ops = rowsOf(report.device_ops);
  const whole = sumOf(ops.filter(isWork), ({sum_ns}) => sum_ns);
  bindInput(byId('ops-filter'), 'ops', {op: ''});
  const columns = columnsOf(report.device_ops, {
    name: {format: shortKernelName, part: (op) => isWork(op) ? Number(op.sum_ns) / whole : 0},
    min_ns: false, mean_ns: false, p90_ns: false, bytes: false, bytes_per_second: false});
  columns.splice(columns.findIndex(({key}) => key === 'sum_ns') + 1, 0, {
    key: 'share', label: 'Share', help: 'Of the kernels, copies and sets in this report. Waits and annotations are not work',
    value: (op) => isWork(op) ? op.sum_ns : null, format: (ns) => formatShare(ns, whole)});
  opTable = new Table('ops', {noun: 'operation', sort: '-share', filter: 'ops', choice: {
    key: 'op', keyOf: (op) => op.index, panel: byId('op-details'), describe: opDetails}});
  opTable.show(columns, ops);

  new Table('devices', {noun: 'device'}).show(columnsOf(report.devices, {
    device: report.recording_count > 1 ? {label: 'Device, over all recordings'} : {},
    busy_ns: {help: 'The time that any kernel, copy or set covers'},
    idle_ns: {help: 'The rest of the time from its first work to its last'},
    comm_compute_overlap_ns: {help: 'Compute and communication at once'}}), rowsOf(report.devices));
}
