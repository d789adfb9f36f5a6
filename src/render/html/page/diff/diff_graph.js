// The flame graph of differences: one side's widths, coloured by how each path changed.

// The change of a path's total as a fraction, which is infinite for a new path.
const changeOf = (row) => row.before_total_ns === row.after_total_ns ? 0 : row.after_total_ns / row.before_total_ns - 1;

function diffGraph(side) {
  const FULL_COLOUR_CHANGE = 0.5;
  const verdicts = new Map(rowsOf(report.diff.tables[0].table).map((row) => [row.label_id, row.verdict]));
  const wordsFor = (row) => row.before_total_ns === 0 ? 'new' : row.after_total_ns === 0 ? 'gone' : formatChange(changeOf(row));
  return {
    nodes: flameTree(`All threads, ${side}`, rowsOf(report.diff.tree), (row, inner) => inner + row[`${side}_self_ns`]),
    kind: 'difference',
    note: `Widths are the host's time ${side}, as the mean of the runs. Red paths got slower and blue ones faster. ` +
          'A path stays grey while its name is within the noise.',
    caption: ({row}) => changeOf(row) !== 0 && wordsFor(row),
    figures: ({row}) => [
      timeEntry('Before', Math.round(row.before_total_ns)), timeEntry('After', Math.round(row.after_total_ns)),
      ['Change', wordsFor(row)], ['Change of self time', formatDuration(Math.round(row.after_self_ns - row.before_self_ns))],
      verdicts.has(row.label_id) && ['Verdict on its name', verdicts.get(row.label_id)]],
    choice: ({row}) => ({'scope': row.label_id, 'changes-tab': '', 'changes': ''}),
    isChosen: ({row}) => String(row.label_id) === stateOf('scope'),
    style: ({row}) => {
      const change = verdicts.get(row.label_id) === 'unchanged' ? 0 : changeOf(row);
      return {'--hue': change > 0 ? 25 : 250, '--strength': Math.sqrt(Math.min(1, Math.abs(change) / FULL_COLOUR_CHANGE))};
    },
  };
}
