// The ranks of a job side by side: a picture of ranks against steps, and the job's tables.

// For each rank and step, the table's "Late by" if that rank came last, or else 0. Null if it lacks the step.
function latenessOf({ranks, steps}) {
  return ranks.map(({rank, waits}) => steps.map(({last_rank, late_ns}, step) =>
    waits[step] < 0 ? null : last_rank === rank ? Number(late_ns) : 0));
}

// The picture has a pixel for each rank and step, and is stretched to fit.
function rankGrid(grid) {
  const {ranks, steps, step_word: word} = grid;
  const lateness = latenessOf(grid);
  // Delays under a tenth of a step stay pale, even if there are no others.
  const fullNs = lateness.flat().reduce((most, ns) => Math.max(most, ns), sumOf(steps, ({ns}) => ns) / steps.length / 10) || 1;
  const canvas = html('canvas', {width: steps.length, height: ranks.length});
  const pixels = new ImageData(steps.length, ranks.length);
  lateness.flat().forEach((ns, i) => pixels.data.set(ns === null ? [0, 0, 0, 0] : [214, 69, 42, 14 + 241 * ns / fullNs], 4 * i));
  canvas.getContext('2d').putImageData(pixels, 0, 0);

  const cursor = html('div', {class: 'cursor', hidden: ''});
  let [row, column] = [0, 0];
  const point = (nextRow, nextColumn) => {
    [row, column] = [clamp(nextRow, 0, ranks.length - 1), clamp(nextColumn, 0, steps.length - 1)];
    cursor.hidden = false;
    Object.assign(cursor.style, {left: percent(column / steps.length), top: percent(row / ranks.length)});
    const {right, bottom} = cursor.getBoundingClientRect();
    const {number, last_rank, where} = steps[column];
    const waitNs = ranks[row].waits[column];
    showTooltip(right - 14, bottom - 8, `Rank ${ranks[row].rank}, ${word} ${number}`, waitNs < 0 ? [['Not recorded', '']] : [
      last_rank === ranks[row].rank && timeEntry('Late by', lateness[row][column]), timeEntry('In collectives', waitNs),
      last_rank === ranks[row].rank ? ['It came last', where && `in ${where.slice(0, 80)}`] : ['Last rank', String(last_rank ?? 'none')]]);
  };
  const plot = html('div', {
    class: 'plot', tabindex: 0, role: 'group', 'aria-label': `Which rank came last in each ${word}. Arrow keys read it`,
    style: {'--rows': ranks.length, '--columns': steps.length},
    ...pointing(({clientX, clientY}) => {
      const {left, top, width, height} = plot.getBoundingClientRect();
      point(Math.floor((clientY - top) / height * ranks.length), Math.floor((clientX - left) / width * steps.length));
    }, () => {
      cursor.hidden = true;
      hideTooltip();
    }),
    onkeydown: (event) => pressKey(event, {
      ...steppingKeys(event, (step) => point(row, column + step)),
      ArrowUp: () => point(row - 1, column), ArrowDown: () => point(row + 1, column)}),
  }, canvas, cursor);

  const stride = Math.ceil(ranks.length / 16);
  const stragglerRow = ranks.findIndex(({rank}) => rank === report.job.straggler);
  const isLabelled = (i) => i === stragglerRow || (i % stride === 0 && (stragglerRow < 0 || Math.abs(i - stragglerRow) >= stride));
  const labels = ranks.map(({rank}, i) => isLabelled(i) &&
    html('span', {class: i === stragglerRow && 'straggler', style: {top: percent((i + 0.5) / ranks.length)}}, `Rank ${rank}`));
  return [
    html('div', {class: 'rank-labels'}, labels), plot, stepAxis(steps.map(({number}) => number)),
    html('p', {class: 'hint'}, `Each column is a ${word}. Red marks its last rank, and is stronger the later that came. Full red is ${formatDuration(fullNs)}.` +
                               (grid.omitted > 0 ? ` These are the ${word}s with the longest delays, out of ${formatCount(steps.length + grid.omitted)}.` : ''))];
}

function showRanks() {
  const {grid} = report.job;
  setChildren(byId('rank-grid'), grid.steps.length > 0 && rankGrid(grid));
  showPlainTables('ranks');
}
