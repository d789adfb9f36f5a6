// Reads what render/html/page_writer.cc wrote. A figure is a Number, or a BigInt past 2^53.

const report = JSON.parse(document.getElementById('data').textContent);

// A string is a large integer, "NaN" or an infinity.
function figure(value) {
  if (Array.isArray(value)) return value.map(figure);
  if (typeof value !== 'string') return value;
  return /\d/.test(value) ? BigInt(value) : Number(value);
}

// A table's rows as objects. Beside `name`, `name_id` tells apart names that only look the same.
function rowsOf(table) {
  const columns = table.columns.map(([key, , unit]) => [key, unit === 'text' && `${key}_id`]);
  return table.objects ??= table.rows.map((cells, index) => {
    const row = {index};
    columns.forEach(([key, idKey], i) => {
      if (idKey) row[idKey] = cells[i];
      row[key] = idKey ? report.texts[cells[i]] || (key === 'unit' ? '' : '""') : figure(cells[i]);
    });
    return row;
  });
}

// The state counts threads from 1.
const viewOf = (thread) => report.threads[thread - 1] ?? report.all_threads;

function matcher(query) {
  const part = query.toLowerCase();
  return (text) => text.toLowerCase().includes(part);
}
