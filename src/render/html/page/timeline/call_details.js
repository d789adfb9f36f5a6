// What the timeline says of one call.

function callFigures({part: {excerpt}, call}) {
  const [onCpu, runnable, blocked] = excerpt.states.get(call) ?? [];
  const begin = excerpt.begins[call];
  return [
    timeEntry(excerpt.unfinished.has(call) ? 'Still open after' : 'Took', excerpt.duration(call)),
    ['Began at', formatMoment(begin, 1000, Math.max(1000, Math.abs(begin))), formatExactNs(begin)],
    onCpu >= 0 && timeEntry('On CPU', onCpu),
    runnable > 0 && timeEntry('Runnable', runnable),
    blocked > 0 && timeEntry('Blocked', blocked)];
}

// `visit(spot)` goes to another call.
function callDetails(spot, visit) {
  const MOST_LINKS = 8;
  const {part, call} = spot;
  const {excerpt} = part;
  const {arrows} = excerpt.data;
  const lane = excerpt.lanes[excerpt.laneOf[call]];
  const name = textOf(excerpt.names[call]);
  const linksTo = (label, calls) => calls.length > 0 && html('p', {class: 'links'}, html('span', {class: 'hint'}, label),
    calls.slice(-MOST_LINKS).map((other) => link(textOf(excerpt.names[other]), () => visit({part, call: other}))));
  const sources = arrows.filter((_, i) => i % 2 === 0 && arrows[i + 1] === call);
  const targets = arrows.filter((_, i) => i % 2 === 1 && arrows[i - 1] === call);
  const isOnDevice = excerpt.isOnDevice(call);
  const op = isOnDevice && rowsOf(report.device_ops).find(({name_id}) => name_id === excerpt.names[call]);
  const openStatistics = op ? opOpener(op) : scopeOpener(name);
  return [
    html('div', {class: 'heading'},
      html('div', {}, html('h3', {}, name), html('p', {class: 'hint'}, lane.title)),
      html('dl', {class: 'figures'}, definitions(callFigures(spot))),
      openStatistics && button('Statistics', openStatistics)),
    excerpt.args.has(call) && html('ul', {class: 'arguments'}, excerpt.args.get(call).map((text) => html('li', {}, textOf(text)))),
    linksTo('Inside', excerpt.around(call)),
    linksTo(isOnDevice ? 'Launched by' : 'Works on', sources.flatMap((source) => [...excerpt.around(source), source])),
    linksTo(lane.kind === 'detached' ? 'Taken up in' : 'Launches', targets)];
}
