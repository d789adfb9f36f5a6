// Tables that need nothing but their columns. A section shows one of its own at a time.

const asChoices = (tables) => tables.map((each, i) => ({...each, value: i === 0 ? '' : String(i), label: capitalised(each.title)}));
const tablesIn = (section) => asChoices(report.tables.filter((each) => each.section === section));

// `changesFor(table)` may give what columnsOf() takes.
function showPlainTables(section, changesFor = () => ({}), choices = tablesIn(section)) {
  const [tab, filter] = [`${section}-tab`, `${section}-filter`];
  const tabs = html('div', {class: 'switch', role: 'group', 'aria-label': 'Table'});
  const input = html('input', {id: filter, type: 'search', placeholder: 'Filter', 'aria-label': 'Filter the table'});
  const omitted = html('p', {class: 'hint'});
  byId(`${section}-section`).querySelector('.bar').append(tabs, input);
  byId(`${section}-section`).append(html('div', {id: section, class: 'plain'}), omitted);
  if (choices.length === 0) return input.remove();
  bindSwitch(tabs, tab, choices, {[`${section}-sort`]: '', [filter]: ''});
  bindInput(input, filter);
  const shown = new Table(section, {filter, firstRows: 10});
  watch([tab], () => {
    const {table} = choiceOf(tab, choices);
    const columns = columnsOf(table, changesFor(table));
    input.hidden = table.rows.length <= shown.firstRows || !columns[0].isText;
    omitted.textContent = table.omitted > 0 ? `The page leaves out ${formatQuantity(table.omitted, 'more row')}.` : '';
    shown.show(columns, rowsOf(table));
  });
}

// A bar behind each name, for a table of names and totals.
function withMeter(nameKey, totalKey) {
  return (table) => {
    const most = rowsOf(table).reduce((largest, row) => Math.max(largest, Number(row[totalKey])), 0);
    return {[nameKey]: {part: (row) => Number(row[totalKey]) / most}};
  };
}
