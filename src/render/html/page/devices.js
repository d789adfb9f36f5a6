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
  new Table('ops', {noun: 'operation', sort: '-share', filter: 'ops', choice: 'op',
                    keyOf: (op) => op.index, onChoice: showDetails}).show([
    {...textColumn('name', 'Operation'), part: (op) => isWork(op) ? Number(op.sum_ns) / whole : 0},
    textColumn('kind', 'Kind'),
    countColumn('calls', 'Calls'),
    timeColumn('sum_ns', 'Total'),
    {key: 'share', label: 'Share', help: 'Of the kernels, copies and sets in this report. Waits and annotations are not work',
     value: (op) => isWork(op) ? op.sum_ns : 0, format: (ns, op) => isWork(op) ? formatShare(ns, whole) : NONE},
    timeColumn('p50_ns', 'p50'),
    timeColumn('p99_ns', 'p99'),
    timeColumn('max_ns', 'Max')], ops);

  new Table('devices', {noun: 'device'}).show([
    textColumn('name', report.files.length > 1 ? 'Device, over all recordings' : 'Device'),
    countColumn('kernel_count', 'Kernels'),
    timeColumn('kernel_total_ns', 'Kernel time'),
    timeColumn('busy_ns', 'Busy', 'The time that any kernel, copy or set covers'),
    timeColumn('idle_ns', 'Idle', 'The rest of the time from its first work to its last'),
    timeColumn('compute_busy_ns', 'Compute'),
    timeColumn('comm_busy_ns', 'Communication'),
    timeColumn('comm_compute_overlap_ns', 'Overlap', 'Compute and communication at once')], rowsOf(report.devices));
}
