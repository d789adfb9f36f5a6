// The charts along the run: one lane for each device, counter, metric and place of memory.

// As in the other reports, a device is idle only between its first work and its last.
function busyLane(timeAxis, device) {
  const [first, last] = [device.first_ns, device.last_ns].map(Number);
  const {bucketNs} = timeAxis;
  const edgesOf = (bucket) => [Math.max(first, bucket * bucketNs), Math.min(last, (bucket + 1) * bucketNs)];
  const buckets = new Map(device.buckets.map(([bucket, least, doubt]) =>
    [bucket, [Number(least), Number(least) + Number(doubt)]]));

  const paths = {idle: `M${first / bucketNs},0H${last / bucketNs}V1H${first / bucketNs}Z`, doubt: '', busy: ''};
  let [leastSum, mostSum] = [0, 0];
  for (const [bucket, [least, most]] of buckets) {
    const [from, to] = edgesOf(bucket);
    const column = (ns) => `M${from / bucketNs},1V${1 - ns / (to - from)}H${to / bucketNs}V1Z`;
    paths.busy += column(least);
    if (most > least) paths.doubt += column(most);
    leastSum += least;
    mostSum += most;
  }

  const share = (least, most, whole) => formatBetween((ns) => formatShare(ns, whole), least, most);
  const idle = (least, most, whole) => formatBetween(formatDuration, whole - most, whole - least);
  const caption = `${share(leastSum, mostSum, last - first)} busy, ${idle(leastSum, mostSum, last - first)} idle`;
  return timeAxis.lane(`Device ${device.name}`, caption, paths, (bucket) => {
    const [from, to] = edgesOf(bucket);
    if (from >= to) return [['No work', to < last ? 'yet' : 'any more']];
    const [least, most] = buckets.get(bucket) ?? [0, 0];
    return [['Busy', `${formatBetween(formatDuration, least, most)} (${share(least, most, to - from)})`],
            ['Idle', idle(least, most, to - from)]];
  });
}

// A counter or memory holds its value until the next point. A metric's points are joined.
function seriesLane(timeAxis, series, unit) {
  const isMetric = series.kind === 'metric';
  const format = isMetric ? formatterFor(unit) : series.kind === 'counter' ? formatCount : formatBytes;
  const points = series.buckets.map(([bucket, last, min = last, max = last]) => ({bucket, last, min, max}));
  const low = points.reduce((least, {min}) => min < least ? min : least, points[0].min);
  const high = points.reduce((most, {max}) => max > most ? max : most, points[0].max);
  // Halves, or integers, so that the difference neither overflows nor rounds away.
  const above = (value) => isMetric ? value / 2 - low / 2 : Number(BigInt(value) - BigInt(low));
  const yOf = (value) => above(high) > 0 ? 0.92 - 0.88 * (above(value) / above(high)) : 0.5;

  const [head, tail] = [points[0], points.at(-1)];
  const trace = `M${head.bucket + 0.5},${yOf(head.last)}` + points.map(({bucket, last}) =>
    isMetric ? `L${bucket + 0.5},${yOf(last)}` : `H${bucket + 0.5}V${yOf(last)}`).join('');
  const paths = {
    under: `${trace}V1H${head.bucket + 0.5}Z`,
    range: points.filter(({min, max}) => min < max)
      .map(({bucket, min, max}) => `M${bucket},${yOf(min)}h1V${yOf(max)}h-1Z`).join(''),
    trace,
    dot: `M${tail.bucket + 0.5},${yOf(tail.last)}h0`,
  };

  const name = isMetric || series.kind === 'counter' ? series.name : `${series.name} ${series.kind}`;
  return timeAxis.lane(name, formatBetween(format, low, high), paths, (bucket) => {
    const point = points.findLast((each) => each.bucket <= bucket);
    if (!point) return [['No point', 'yet']];
    if (point.bucket < bucket) return [[isMetric ? 'Earlier mean' : 'Earlier value', format(point.last)]];
    return [[isMetric ? 'Mean' : 'Value', format(point.last)],
            point.min < point.max && ['Range', formatBetween(format, point.min, point.max)]];
  });
}

function showRun() {
  const FIRST_LANES = 8;
  const {timelines} = report;
  const units = new Map(rowsOf(report.metrics).map(({name_id, unit}) => [name_id, unit]));
  let limit = FIRST_LANES;
  bindMenu(byId('recording'), 'recording', timelines.map(({recording, rank}) =>
    report.files[recording] + (rank === null ? '' : ` (rank ${rank})`)));
  byId('recording').hidden = report.files.length < 2;
  bindInput(byId('series-filter'), 'series');

  const draw = () => {
    const timeline = timelines[Number(stateOf('recording'))] ?? timelines[0];
    const timeAxis = new TimeAxis(timeline);
    const devices = rowsOf(timeline.devices).toSorted((a, b) => a.name.length - b.name.length);
    const hasDoubt = devices.some(({buckets}) => buckets.some(([, , doubt]) => doubt > 0));
    byId('run-note').textContent = [
      timeAxis.note(),
      hasDoubt && 'Amber is uncertain: work came far out of order.',
      report.has_overwritten && 'The ring has overwritten its oldest events, so an early gap may not be idle time.',
      report.incomplete && 'The recording is incomplete, so a gap may be a loss.'].filter(Boolean).join(' ');
    setChildren(byId('busy'), devices.map((device) => busyLane(timeAxis, device)));

    const all = rowsOf(timeline.series);
    const matches = matcher(stateOf('series'));
    const listed = all.filter(({name}) => matches(name));
    const shown = listed.slice(0, limit);
    byId('series-filter').hidden = all.length <= FIRST_LANES && stateOf('series') === '';
    setChildren(byId('series'),
      shown.map((series) => seriesLane(timeAxis, series, units.get(series.name_id))),
      timeAxis.labels(),
      all.length > 0 && moreLine(byId('series'), {shown: shown.length, count: listed.length, noun: 'chart', hasGrown: limit > FIRST_LANES}, () => {
        limit *= 3;
        draw();
      }));
  };
  watch(['recording', 'series'], draw);
}
