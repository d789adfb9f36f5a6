// node readers.mjs READER REPORT EXPORT...; readers.sh makes the files.
import assert from 'node:assert/strict';
import {execFileSync} from 'node:child_process';
import {readFileSync} from 'node:fs';
import {pathToFileURL} from 'node:url';

const [reader, reportPath, ...paths] = process.argv.slice(2);
const report = JSON.parse(readFileSync(reportPath));
const work = report.device_ops.filter(({kind}) => ['kernel', 'memcpy', 'memset'].includes(kind));
assert.ok(report.scopes.length > 0);

const run = (program, args, input) =>
  execFileSync(program, args, {input, encoding: 'utf8', maxBuffer: 1 << 28});
const sum = (rows, figure) => rows.reduce((total, row) => total + row[figure], 0);

// Adds a figure up by name, and leaves out the names that have none of it.
function byName(rows, figure) {
  const totals = new Map();
  for (const row of rows) {
    if (Number(row[figure])) totals.set(row.name, (totals.get(row.name) ?? 0) + Number(row[figure]));
  }
  return totals;
}

// protoc's text, as objects whose keys are field numbers. Each packet is an object of its own.
function decodePackets(path) {
  const packets = [];
  const open = [];
  for (const line of run('protoc', ['--decode_raw'], readFileSync(path)).split('\n')) {
    const [, field, value] = line.match(/^\s*(\d+)(?:: (.*)| \{)$/) ?? [];
    if (value !== undefined) {
      open.at(-1)[field] = value;
    } else if (field === undefined) {
      open.pop();
    } else {
      const message = {};
      if (open.length === 0) packets.push(message);
      else open.at(-1)[field] = message;
      open.push(message);
    }
  }
  return packets;
}

function Protoc([path]) {
  const clocks = {};
  const seen = {calls: 0, sum_ns: 0n};
  for (const {8: stamp, 10: sequence, 11: event, 58: clock} of decodePackets(path)) {
    if (!event) continue;
    const time = clock ? BigInt(stamp) : (clocks[sequence] = (clocks[sequence] ?? 0n) + BigInt(stamp));
    const type = {1: 'begin', 2: 'end', 3: 'instant'}[event[9]];
    // Only the marks that stand for no scope spell their category out.
    if (type === 'begin' || (type === 'instant' && !event[22])) seen.calls += 1;
    seen.sum_ns += type === 'end' ? time : type === 'begin' ? -time : 0n;
  }
  const rows = [...report.scopes, ...report.device_ops];
  assert.deepEqual(seen, {calls: sum(rows, 'calls'), sum_ns: BigInt(sum(rows, 'sum_ns'))});
}

async function Perfetto([path]) {
  const {openTrace} = await import('./trace_processor.mjs');
  const query = await openTrace(process.env.PERFETTO_ENGINE, path);
  const rows = (columns, from) => {
    const fields = columns.map((column) => `'${column}', ${column}`);
    return query(`SELECT json_group_array(json_object(${fields})) FROM (${from})`);
  };
  assert.deepEqual(rows(['name', 'value'], `SELECT * FROM stats WHERE value > 0 AND severity != 'info'`), []);

  const slices = rows(['name', 'calls', 'sum_ns'], `
    SELECT name, count(*) AS calls, sum(dur) AS sum_ns FROM slice WHERE name != '[memory]' GROUP BY name`);
  const stints = [...report.scopes, ...report.device_ops];
  assert.deepEqual(byName(slices, 'calls'), byName(stints, 'calls'));
  // It reads JSON's microseconds as doubles and rounds them down, which can cost a call 1 ns.
  for (const {name, calls, sum_ns} of slices) {
    const lost_ns = (byName(stints, 'sum_ns').get(name) ?? 0) - sum_ns;
    assert.ok(lost_ns >= 0 && lost_ns <= (path.endsWith('.json') ? calls : 0), `${name}: ${lost_ns} ns`);
  }

  // An arrow points at every operation that was launched, and none at a launch.
  const launched = report.device_ops.filter(({kind}) => kind !== 'annotation');
  const heads = rows(['name', 'calls'], `
    SELECT name, count(*) AS calls FROM flow JOIN slice ON slice.id = slice_in GROUP BY name`);
  assert.deepEqual(byName(heads, 'calls'), byName(launched, 'calls'));
}

function Pprof([path]) {
  const top = (...options) => {
    const text = run('go', ['tool', 'pprof', '-symbolize=none', '-top', '-nodefraction=0', ...options, path]);
    const rows = text.matchAll(/^ *(\d+)(?:ns)? +\S+% +\S+% +(\d+)(?:ns)? +\S+%  (.*)$/gm);
    return [...rows].map(([, flat, cumulative, name]) => ({name, flat, cumulative}));
  };
  assert.deepEqual(byName(top('-unit=ns'), 'flat'), byName(report.scopes, 'self_ns'));
  assert.deepEqual(byName(top('-sample_index=calls'), 'flat'), byName([...report.scopes, ...work], 'calls'));
  if (work.length === 0) return;
  const gpu = top('-sample_index=gpu', '-unit=ns');
  assert.deepEqual(byName(gpu, 'flat'), byName(work, 'sum_ns'));
  const under = byName(gpu, 'cumulative');
  for (const [name, gpu_ns] of byName(report.scopes, 'gpu_ns')) {
    // A summary does not know which runtime call launched what.
    if (under.has(name) || !path.endsWith('.pb.gz')) assert.equal(under.get(name), gpu_ns, name);
  }
}

// It saves what it has understood, in its own format: each frame's opening and closing.
async function Speedscope([path]) {
  const {chromium} = await import('playwright-core');
  const browser = await chromium.launch({
    executablePath: process.env.CHROMIUM,
    args: ['--disable-quic', '--disable-background-networking', '--enable-unsafe-swiftshader'],
  });
  let saved;
  try {
    const page = await (await browser.newContext({offline: true})).newPage();
    await page.goto(pathToFileURL('node_modules/speedscope/dist/release/index.html').href);
    await page.setInputFiles('input[type=file]', path);
    const [download] = await Promise.all([page.waitForEvent('download'), page.getByText('Export').click()]);
    saved = JSON.parse(readFileSync(await download.path()));
  } finally {
    await browser.close();
  }
  const slices = [];
  for (const {unit, events} of saved.profiles) {
    const open = [];
    let now = 0;
    for (const {type, frame, at} of events) {
      const time = Math.round(at * (unit === 'microseconds' ? 1000 : 1));
      if (open.length > 0) slices.push({name: open.at(-1), self_ns: time - now});
      now = time;
      // It puts an event's arguments after its name.
      if (type === 'O') open.push(saved.shared.frames[frame].name.replace(/ \{.*\}$/, ''));
      else open.pop();
    }
  }
  assert.deepEqual(byName(slices, 'self_ns'), byName(report.scopes, 'self_ns'));
}

async function DuckDb([path]) {
  const {DuckDBInstance} = await import('@duckdb/node-api');
  const database = await DuckDBInstance.create(':memory:', {autoinstall_known_extensions: 'false'});
  const connection = await database.connect();
  const query = async (sql) => (await connection.runAndReadAll(sql)).getRowObjectsJson();
  await query(`CREATE TABLE events AS FROM read_csv('${path}', sample_size = -1)`);
  const totals = (kinds) =>
    query(`SELECT name, count(*) AS calls, sum(duration_ns) AS sum_ns, sum(self_ns) AS self_ns
           FROM events WHERE kind IN (${kinds}) GROUP BY name`);
  const scopes = await totals(`'scope', 'instant', 'runtime_call'`);
  const ops = await totals(`'kernel', 'memcpy', 'memset', 'sync', 'annotation'`);
  for (const figure of ['calls', 'sum_ns']) {
    assert.deepEqual(byName(scopes, figure), byName(report.scopes, figure));
    assert.deepEqual(byName(ops, figure), byName(report.device_ops, figure));
  }
  if (work.length === 0) assert.deepEqual(byName(scopes, 'self_ns'), byName(report.scopes, 'self_ns'));

  const faults = await query(`
    FROM events AS child LEFT JOIN events AS parent ON child.parent_id::BIGINT = parent.id
    WHERE child.parent_id IS NOT NULL AND parent.id IS NULL OR child.depth != parent.depth + 1
       OR NOT json_valid(child.args)`);
  assert.deepEqual(faults, []);
  const launched = await query(`
    WITH RECURSIVE above AS (
      SELECT id AS op, duration_ns, parent_id::BIGINT AS ancestor FROM events
      WHERE kind IN ('kernel', 'memcpy', 'memset')
      UNION ALL
      SELECT op, above.duration_ns, parent_id::BIGINT FROM above JOIN events ON ancestor = id)
    SELECT name, sum(duration_ns) AS gpu_ns
    FROM (SELECT DISTINCT op, above.duration_ns, name FROM above JOIN events ON ancestor = id)
    GROUP BY name`);
  assert.deepEqual(byName(launched, 'gpu_ns'), byName(report.scopes, 'gpu_ns'));
}

function SplitJson(parts) {
  const seen = {calls: 0, sum_ns: 0};
  for (const part of parts) {
    const text = readFileSync(part);
    assert.ok(text.length <= 8 << 20, part);
    const {traceEvents} = JSON.parse(text);
    assert.ok(traceEvents.some(({name}) => name === 'thread_name'), part);
    for (const {ph, dur} of traceEvents) {
      if (ph !== 'X') continue;
      seen.calls += 1;
      seen.sum_ns += Math.round(dur * 1000);
    }
  }
  assert.ok(parts.length > 1);
  assert.deepEqual(seen, {calls: 1_000_000, sum_ns: sum(report.scopes, 'sum_ns')});
}

await {Protoc, Perfetto, Pprof, Speedscope, DuckDb, SplitJson}[reader](paths);
