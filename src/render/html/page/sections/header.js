// The top of the page: what was recorded, and what to know before trusting the figures.

function setTitle(brand, title, facts) {
  document.title = `${title} · ${brand}`;
  byId('brand').textContent = brand;
  byId('title').textContent = title.slice(0, 200);
  byId('origin').textContent = facts.filter(Boolean).join(' · ');
}

function showIdentity() {
  const {files} = report;
  const title = report.job ? capitalised(report.job.title) :
                files.length > 1 ? `${formatCount(files.length)} recordings` : report.program || files[0];
  const started = new Date(Number(report.start_wall_ns) / 1e6).toISOString();
  const isOne = files.length === 1 && !report.job;
  const facts = !isOne && !report.job ? [files.slice(0, 4).join(', ') + (files.length > 4 ? ', …' : ''), 'added together'] : [
    isOne ? title !== files[0] && files[0] : report.program,
    report.imported ? 'imported trace' : `${report.mode} mode`,
    isOne && report.pid > 0 && `pid ${report.pid}`,
    isOne && report.host.slice(0, 200),
    started > '1980' && `${started.slice(0, 10)} ${started.slice(11, 16)} UTC`];
  setTitle('Stint report', title, facts);
}

function showHeadline() {
  const devices = rowsOf(report.devices);
  const sum = (key) => devices.reduce((total, device) => total + BigInt(device[key]), 0n);
  const all = report.all_threads;
  setChildren(byId('headline'), definitions([
    timeEntry(report.recording_count > 1 ? 'Longest' : 'Duration', figure(report.duration_ns)),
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

function showArgumentKeys() {
  const keys = report.argument_keys;
  byId('argument-keys').textContent = keys.length === 0 ? 'This page holds no values of arguments.' :
    `This page holds values of these arguments, which --no-arguments leaves out: ${keys.join(', ')}.`;
}
