// How a table shows each column.
//
// A column has `key` and `label`, and may have: `isText`; `format(value, row)`; `exact(value)` for
// its title; `help`; `part(row)`, from 0 to 1, for a bar behind it; `tone(row)` for a class; and
// `value(row)` for row[key].

const COLUMN_BY_UNIT = {
  text: {isText: true, format: String, exact: String},
  count: {format: formatCount},
  time: {format: formatDuration, exact: formatExactNs},
  bytes: {format: formatBytes},
  share: {format: (share) => Number.isFinite(share) ? formatShare(share, 1) : NONE},
  truth: {format: (isTrue) => isTrue ? 'yes' : NONE},
  plain: {format: (value) => Number.isInteger(value) ? String(value) : formatValue(value)},
};

// The columns of one of the report's tables, with the headings, order and spelling of the text report.
// `changes` has more properties for some, by key, or false to leave one out.
function columnsOf(table, changes = {}) {
  const spelling = (key) => table.columns.some(([each]) => each === `${key}_spelt`) &&
    {isSpelt: true, format: (_, row) => respell(row[`${key}_spelt`])};
  return table.columns.filter(([key, label]) => label && changes[key] !== false)
    .toSorted((a, b) => a[3] - b[3])
    .map(([key, label, unit]) => ({key, label, ...COLUMN_BY_UNIT[unit], ...spelling(key), ...changes[key]}));
}

const cellValue = (column, row) => column.value ? column.value(row) : row[column.key];

// The first cell also has the row's indent, mark and note.
function tableCell(column, row, isFirst) {
  const value = cellValue(column, row);
  const {indent = 0, mark, note} = (isFirst && row.style) || {};
  return html('td', {
    class: [column.isText && 'text', column.part && 'meter', column.tone?.(row)].filter(Boolean).join(' ') || false,
    title: value !== null && column.exact?.(value),
    style: {...column.part && {'--part': Math.min(1, column.part(row) || 0)}, ...indent > 0 && {'--indent': indent}},
  }, value === null && !column.isSpelt ? NONE : column.format(value, row),
     mark && html('span', {class: 'hint'}, mark), note && html('p', {class: 'hint'}, note));
}

// Rows without a figure come last, whichever the direction.
function sortRows(rows, column, sign) {
  const lacks = (value) => value === null || Number.isNaN(value);
  const compare = column.isText ? new Intl.Collator('en', {numeric: true}).compare : (a, b) => (a > b) - (a < b);
  rows.sort((first, second) => {
    const [a, b] = [cellValue(column, first), cellValue(column, second)];
    return lacks(a) - lacks(b) || sign * compare(a, b);
  });
}
