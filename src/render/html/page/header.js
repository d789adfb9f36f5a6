// The top of the page: what was recorded, and what to know before trusting the figures.

function showIdentity() {
  const {files} = report;
  const title = files.length > 1 ? `${formatCount(files.length)} recordings` : report.program || files[0];
  document.title = `${title} · Stint report`;
  byId('title').textContent = title.slice(0, 200);
  const started = new Date(Number(report.start_wall_ns) / 1e6).toISOString();
  const facts = files.length > 1 ? [files.slice(0, 4).join(', ') + (files.length > 4 ? ', …' : ''), 'added together'] : [
    title !== files[0] && files[0],
    report.imported ? 'imported trace' : `${report.mode} mode`,
    report.pid > 0 && `pid ${report.pid}`,
    report.host.slice(0, 200),
    started > '1980' && `${started.slice(0, 10)} ${started.slice(11, 16)} UTC`];
  byId('origin').textContent = facts.filter(Boolean).join(' · ');
}

function showHeadline() {
  const devices = rowsOf(report.devices);
  const sum = (key) => devices.reduce((total, device) => total + BigInt(device[key]), 0n);
  const all = report.all_threads;
  setChildren(byId('headline'), definitions([
    timeEntry(report.files.length > 1 ? 'Longest' : 'Duration', figure(report.duration_ns)),
    ['Calls', formatCount(figure(all.calls))],
    ['Threads', formatCount(report.thread_count) + (report.has_folded_threads ? '+' : '')],
    devices.length > 0 && ['Kernels', formatCount(sum('kernel_count'))],
    devices.length > 0 && [report.busy_is_estimate ? 'GPU busy, estimated' : 'GPU busy',
                           formatShare(sum('busy_ns'), sum('busy_ns') + sum('idle_ns')),
                           "Of the time from each device's first work to its last"]]));
}

function showNotices() {
  const box = byId('notices');
  box.hidden = report.notices.length === 0;
  box.classList.toggle('incomplete', report.incomplete);
  box.setAttribute('role', report.incomplete ? 'alert' : 'note');
  setChildren(box, html('h2', {}, report.incomplete ? 'This recording is incomplete' : 'Notes'),
              html('ul', {}, report.notices.map((notice) => html('li', {}, notice))));
}

function showUnfinished() {
  const rows = rowsOf(report.unfinished);
  const count = report.unfinished_count;
  byId('unfinished-note').textContent = count === 0 ? 'No scope was open at the end.' :
    `${formatQuantity(count, 'scope')} still open at the end, and not counted as calls.` +
    (rows.length < count ? ` The first ${formatCount(rows.length)} are listed.` : '');
  new Table('unfinished', {noun: 'scope', firstRows: 5}).show(columnsOf(report.unfinished), rows);
  new Table('last-calls', {noun: 'call', firstRows: 5}).show(columnsOf(report.last_calls), rowsOf(report.last_calls));
}
