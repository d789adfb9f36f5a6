// Tables, histograms and the charts along the run.
import assert from 'node:assert/strict';
import {attributes, click, count, expected, fill, frame, hover, integer, named, names, overflows, page, pageTest, pick, press,
        sections, sum, text, texts, tooltip} from './harness.mjs';

pageTest('tables sort and filter, and histograms hold every call', 'train.html', async () => {
  await click('#scopes .more button');
  assert.deepEqual((await attributes('#scopes td:nth-child(3)', 'title')).map(integer), expected.scopes.map((row) => row.total_ns));
  const bySelf = expected.scopes.toSorted((a, b) => b.self_ns - a.self_ns).map((row) => row.name);
  await click('#scopes th button', 'Self');
  assert.deepEqual(await names('scopes'), bySelf);
  await click('#scopes th button', 'Self');
  assert.deepEqual(await names('scopes'), bySelf.toReversed());
  await fill('#scopes-filter', 'no such name');
  assert.equal(await text('#scopes .more'), 'Nothing matches.');

  await fill('#scopes-filter', 'matmul');
  await fill('#ops-filter', 'nccl');
  const nccl = expected.device_ops.find(({name}) => name.startsWith('nccl'));
  for (const [panel, row] of [['#scope-details', named(expected.scopes, 'matmul')], ['#op-details', nccl]]) {
    const bars = (await attributes(`${panel} .column`, 'aria-label')).map((label) => label.split(/from|to/).map(integer));
    assert.ok(bars.length > 10);
    assert.equal(sum(bars.map(([calls]) => calls)), row.calls);
    assert.deepEqual([bars[0][1], bars.at(-1)[2]], [row.min_ns, row.max_ns]);
    assert.deepEqual((await attributes(`${panel} .figures div`, 'title')).slice(0, 3).map(integer), [row.p50_ns, row.p90_ns, row.p99_ns]);
    assert.equal((await texts(`${panel} .percentiles`)).join(' '), 'p50 p90 p99');
    await page.focus(`${panel} .plot`);
    await press('End');
    assert.equal(integer((await tooltip()).match(/To \S+/)[0]), row.max_ns);
  }
  assert.match(await text('#op-details .related'), /all_reduce/);
});

pageTest('charts show busy time and counters along the run', 'train.html', async () => {
  assert.deepEqual(await texts('.lane h3'), ['Device 0', 'Device 1', 'queued_batches', 'tokens', 'loss']);
  for (const [i, {busy_ns, idle_ns}] of expected.devices.entries()) {
    const lane = `#busy .lane:nth-child(${i + 1})`;
    const share = busy_ns / (busy_ns + idle_ns);
    assert.ok((await text(`${lane} .hint`)).startsWith(`${(100 * share).toFixed(1)}% busy`));
    // The share of the drawing that is filled.
    const filled = await page.$eval(`${lane} .busy`, (path) => {
      const {x, width} = path.getBBox();
      const points = Array.from({length: 2000}, (_, n) => new DOMPoint(x + width * n / 2000, n * 0.618034 % 1));
      return points.filter((point) => path.isPointInFill(point)).length / points.length;
    });
    assert.ok(Math.abs(filled - share) < 0.02, `${filled} is filled, and ${share} busy`);
  }
  await hover('#busy .plot');
  assert.match(await tooltip(), /ms to .* Busy .*%\) Idle /);
  await page.focus('.plot[aria-label^=tokens]');
  await press('End');
  assert.match(await tooltip(), /Value 491,520$/);
});

pageTest('names and arguments stay text, large integers exact, and losses in view', 'odd.html', async () => {
  const odd = ['a"b', 'C:\\new\\t.py', 'end\\', 'a\\nb', 'a\\x01z', '日本語', '</script>', '<!--<script>',
               '<b>bold</b>&amp;', '=1+1', 'a;b', '\\x1b[31mred', '__proto__', '""', 'k'.repeat(4000)].sort();
  for (const table of ['scopes', 'ops', 'devices', 'counters', 'metrics']) {
    await click(`#${table} .more button`);
    assert.deepEqual((await names(table)).sort(), odd);
  }
  await click('#series .more button');
  assert.deepEqual((await texts('#series h3')).sort(), odd);
  assert.ok((await texts('#thread option')).includes('</script> (8)'));
  await hover(frame('<b>bold</b>&amp;'));
  assert.equal(await text('#tooltip h4'), '<b>bold</b>&amp;');
  await fill('#find', '<u>');
  await press('Enter');
  assert.equal(await text('#call-details h3'), '<i>open</i>');
  assert.equal(await text('#call-details .arguments'), '<u>key</u>=</script><s>');
  assert.equal(await count('b, i, u, s'), 0);
  assert.equal(await count('script'), 2);
  await fill('#ops-filter', 'kkk');
  assert.equal(await overflows(), false);

  const exact = '9,007,199,254,740,993';
  assert.equal(await text('#counters td:last-child'), exact);
  assert.equal(await text('#series .hint'), exact);
  assert.equal((await attributes('#scopes td:nth-child(3)', 'title'))[0], `${exact} ns`);
  assert.match(await text('[role=alert]'), /incomplete.*dropped 3 scopes/);
  assert.equal(await text('#unfinished td'), '<i>open</i> <u>key</u>=</script><s>');
  assert.match((await attributes('meta[http-equiv]', 'content'))[0], /^default-src 'none'; script-src 'sha256-/);
});

pageTest('work far out of order gives a range, not a guess', 'shuffled.html', async () => {
  const [least, most] = (await text('#busy .hint')).match(/[\d.]+(?=%)/g).map(Number);
  assert.ok(least < most && least <= 25 && 25 <= most);
  assert.match(await text('#run-note'), /uncertain/);
  assert.match(await text('#headline'), /estimated/);
  assert.match(await text('#moment-note'), /leaves out [\d,]+ calls of 100 ns or less/);
});

pageTest('a summary has all but the timeline and the charts', 'summary.html#measure=gpu', async () => {
  const shown = await sections();
  for (const name of ['Flame graph', 'Scopes', 'Device work', 'Counters and metrics']) assert.ok(shown.includes(name), name);
  for (const name of ['Timeline', 'Along the run']) assert.ok(!shown.includes(name), name);
  assert.deepEqual(await names('devices'), ['0', '1']);
  assert.equal(await count(frame('fused_adam<float>')), 1);
});

pageTest('an empty recording says so', 'empty.html', async () => {
  assert.deepEqual(await sections(), []);
  assert.equal(await text('main'), 'No scope has finished.');
});

pageTest('several files add up, and each has its own charts', 'several.html', async () => {
  await fill('#scopes-filter', 'step');
  assert.equal(await text('#scopes td:nth-child(2)'), '120');
  assert.deepEqual(await texts('#recording option'), ['train.stint', 'odd.stint']);
  await pick('#recording', 'odd.stint');
  assert.equal(await count('#busy .lane'), 15);
});
