// A diff's tables, with both histograms of the chosen row.

let changeTable;

const TONES = {slower: 'bad', higher: 'bad', faster: 'good', lower: 'good', inconclusive: 'doubtful'};

// Scopes go by their label, as in the flame graph.
const changeKey = (row, tableIndex) => tableIndex === 0 ? row.label_id : `${tableIndex}.${row.index}`;
const changeTabs = () => report.diff.tables.map(({title, table}, index) => ({value: index === 0 ? '' : String(index), label: title, table, index}))
  .filter(({table}) => hasRows(table));

// One of the two lists in a row's `sides`. It is empty where that side has no calls.
function sideOf([calls, min_ns, max_ns, p50_ns, p90_ns, p99_ns, ...bars]) {
  return calls > 0 && {calls, min_ns, max_ns, p50_ns, p90_ns, p99_ns, bars};
}

function changeInWords({verdict, fails_gate, before_spelt, after_spelt}) {
  return `${verdict}, from ${respell(before_spelt)} to ${respell(after_spelt)}${fails_gate ? '. It fails the gate' : ''}`;
}

function changeDetails(row) {
  const sides = row.sides.map(sideOf);
  const present = sides.filter(Boolean);
  const range = present.length > 0 && {
    min_ns: present.map(({min_ns}) => min_ns).reduce((a, b) => a < b ? a : b),
    max_ns: present.map(({max_ns}) => max_ns).reduce((a, b) => a > b ? a : b)};
  return [
    html('div', {}, html('h3', {}, row.label), html('p', {class: 'hint'}, changeInWords(row))),
    range && sides.map((side, i) => html('div', {class: ['before', 'after'][i]},
      html('h4', {}, ['Before', 'After'][i], html('span', {class: 'hint'}, !side ? ' no calls' :
        ` ${formatQuantity(side.calls, 'call')} · p50 ${formatDuration(side.p50_ns)} · p99 ${formatDuration(side.p99_ns)}`)),
      side && histogram(side, range)))];
}

function showChanges() {
  const tabs = changeTabs();
  bindSwitch(byId('changes-tabs'), 'changes-tab', tabs, {'changes-sort': '', 'scope': ''});
  bindInput(byId('changes-filter'), 'changes', {scope: ''});
  changeTable = new Table('changes', {filter: 'changes', choice: {
    key: 'scope', keyOf: (row) => changeKey(row, choiceOf('changes-tab', tabs).index), panel: byId('change-details'), describe: changeDetails}});
  watch(['changes-tab'], () => {
    const {table} = choiceOf('changes-tab', tabs);
    const tone = (row) => TONES[row.verdict];
    changeTable.show(columnsOf(table, {verdict: {tone}, change: {tone}}), rowsOf(table));
  });
}
