// The top of a diff's page: what was compared, the gate's verdict and the largest changes.

const allChanges = () => changeTabs().flatMap(({table, value, index}) =>
  rowsOf(table).filter(({verdict}) => verdict !== 'unchanged').map((row) => ({row, tab: value, key: changeKey(row, index)})));

function showDiffHeader() {
  const {before, after, figure: compared} = report.diff;
  const nameOf = (files) => files.length === 1 ? files[0] : `${formatCount(files.length)} runs`;
  setTitle('Stint diff', `${nameOf(before)} → ${nameOf(after)}`,
           [`${compared} times`, before.length + after.length > 2 && `from ${before[0]} and ${after[0]} on`]);
  const counts = new Map([['slower', 0], ['faster', 0]]);
  for (const {row} of allChanges()) counts.set(row.verdict, (counts.get(row.verdict) ?? 0) + 1);
  setChildren(byId('headline'), definitions([...counts].map(([verdict, count]) =>
    [capitalised(verdict), formatCount(count)])));
}

function verdictItem({row, tab, key}) {
  const open = () => {
    setState({'changes-tab': tab, 'changes': '', 'scope': key});
    goToSection('changes');
    changeTable.reveal();
  };
  const item = findingItem(respell(row.change_spelt), Math.abs(row.change ?? 1),
    html('p', {}, html('strong', {}, row.label.slice(0, 200)), `: ${changeInWords(row)}`),
    button('See both sides', open, {class: 'primary'}));
  item.className = TONES[row.verdict] ?? '';
  return item;
}

function showVerdicts() {
  const MOST = 6;
  const {gate, gate_sentence, remarks} = report.diff;
  const changes = allChanges().sort((a, b) => b.row.fails_gate - a.row.fails_gate);
  const summary = changes.length === 0 ? 'Nothing changed beyond the noise.' :
    `${formatQuantity(changes.length, 'row')} changed${changes.length > MOST ? ', of which these come first' : ''}:`;
  byId('findings-section').querySelector('h2').textContent = 'Verdicts';
  setChildren(byId('findings'),
    gate && findingGroup(gate_sentence, [], {passed: 'good', failed: 'bad', inconclusive: 'doubtful'}[gate]),
    findingGroup(summary, changes.slice(0, MOST).map(verdictItem)),
    remarks.map((remark) => html('p', {class: 'hint'}, remark)));
}
