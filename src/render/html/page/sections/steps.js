// The steps of a training run: a bar for each, and their table.

const STEP_PARTS = [['loader', 'Loader'], ['forward', 'Forward'], ['backward', 'Backward'], ['optimizer', 'Optimiser']];

// Labels under a chart that has a column for each of these steps.
function stepAxis(numbers) {
  const stride = Math.ceil(numbers.length / 8);
  return axis(numbers.map((number, i) => [(i + 0.5) / numbers.length, String(number)]).filter((_, i) => i % stride === 0));
}

// What shows a step in the timeline, if that holds it. Steps of several recordings have no `recording`.
function stepOpener({start_ns, ns}, recording) {
  const span = [Number(start_ns), Number(start_ns) + Number(ns)];
  const moment = momentAround(recording, ...span);
  return moment >= 0 && (() => openMoment(moment, {span: withMargin(span)}));
}

function stepChart(steps, recording) {
  const longest = Math.max(1, ...steps.map(({ns}) => Number(ns)));
  const parts = STEP_PARTS.filter(([key]) => steps.some((step) => step[`${key}_ns`] > 0));
  const titleOf = (step) => `Step ${step.step}${step.style?.mark ?? ''}`;
  const bars = steps.map((step, i) => ({
    step, left: i / steps.length, width: 1 / steps.length, label: `${titleOf(step)}: ${formatDuration(step.ns)}`,
    content: html('div', {class: step.mark === 'slow' && 'slow', style: {height: percent(Number(step.ns) / longest)}},
      parts.map(([key]) => html('div', {class: key, style: {height: percent(Number(step[`${key}_ns`]) / Number(step.ns) || 0)}}))),
  }));
  const plot = barPlot('The time of each step', bars, ({step}) => [titleOf(step), [
    timeEntry('Time', step.ns), ...parts.map(([key, label]) => timeEntry(label, step[`${key}_ns`])),
    timeEntry('GPU busy', step.busy_ns), timeEntry('GPU idle', step.idle_ns),
    stepOpener(step, recording) && ['In the timeline', 'double click or Enter']]], ({step}) => (stepOpener(step, recording) || hideTooltip)());
  return [
    html('p', {class: 'hint'}, `Up to ${formatDuration(longest)} `,
      [...parts, ['rest', parts.length > 0 ? 'The rest' : 'Time']].map(([key, label]) => html('span', {class: `key ${key}`}, `${label} `))),
    plot, stepAxis(steps.map(({step}) => step))];
}

// A job has a table for each rank in the timeline.
function showSteps() {
  const choices = asChoices(report.steps);
  const chosen = () => choiceOf('steps-tab', choices);
  watch(['steps-tab'], () => {
    const {table, title, recording} = chosen();
    byId('steps-of').textContent = title && `Of ${title}`;
    setChildren(byId('step-chart'), table.rows.length > 2 && stepChart(rowsOf(table), recording));
  });
  showPlainTables('steps', () => ({step: {isText: true, format: (number, step) => {
    const open = stepOpener(step, chosen().recording);
    return open ? link(String(number), open) : String(number);
  }}}), choices);
}
