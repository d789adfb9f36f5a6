// Reads what render/html/page_writer.cc wrote. A figure is a Number, a BigInt past 2^53, or null.

const report = JSON.parse(document.getElementById('data').textContent);

// A string is a large integer, "NaN" or an infinity.
function figure(value) {
  if (Array.isArray(value)) return value.map(figure);
  if (typeof value !== 'string') return value;
  return /\d/.test(value) ? BigInt(value) : Number(value);
}

const textOf = (id) => id === null ? NONE : report.texts[id] || '""';

// A table's rows as objects. Beside `name`, `name_id` tells apart names that only look the same.
function rowsOf(table) {
  const columns = table.columns.map(([key, , unit]) => [key, unit === 'text' && `${key}_id`]);
  if (table.objects) return table.objects;
  table.objects = table.rows.map((cells, index) => {
    const row = {index};
    columns.forEach(([key, idKey], i) => {
      if (idKey) row[idKey] = cells[i];
      row[key] = idKey ? textOf(cells[i]) : figure(cells[i]);
    });
    return row;
  });
  for (const [index, indent, mark, note] of table.styles ?? []) table.objects[index].style = {indent, mark, note};
  return table.objects;
}

const hasRows = (...tables) => tables.some(({rows}) => rows.length > 0);
const sumOf = (items, valueOf) => items.reduce((sum, item) => sum + Number(valueOf(item)), 0);

// The state counts threads from 1.
const viewOf = (thread) => report.threads[thread - 1] ?? report.all_threads;

function matcher(query) {
  const part = query.trim().toLowerCase();
  return (text) => text.toLowerCase().includes(part);
}

// A number from 0 to 1 that is always the same for a name.
function shadeOf(name) {
  let hash = 7;
  for (const character of name.slice(0, 300)) hash = Math.imul(hash ^ character.codePointAt(0), 0x9e3779b1);
  return (hash >>> 24) / 256;
}
