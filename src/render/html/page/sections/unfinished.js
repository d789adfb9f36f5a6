// The scopes that were open at the end and, after trouble, each thread's last calls.

function showUnfinished() {
  const rows = rowsOf(report.unfinished);
  const count = report.unfinished_count;
  byId('unfinished-note').textContent = count === 0 ? 'No scope was open at the end.' :
    `${formatQuantity(count, 'scope')} still open at the end, and not counted as calls.` +
    (rows.length < count ? ` The first ${formatCount(rows.length)} are listed.` : '');
  new Table('unfinished', {noun: 'scope', firstRows: 5}).show(columnsOf(report.unfinished), rows);
  new Table('last-calls', {noun: 'call', firstRows: 5}).show(columnsOf(report.last_calls), rowsOf(report.last_calls));
}
