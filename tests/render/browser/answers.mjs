// What the pages open with: findings, a job's straggler, a build's headers and a diff's verdicts.
import assert from 'node:assert/strict';
import {execSync} from 'node:child_process';
import {readFileSync} from 'node:fs';
import {attributes, click, count, fill, frame, integer, isInView, jsonOf, names, page, pageTest, pick, press, sections, sum, text,
        texts, tooltip} from './harness.mjs';

pageTest('the page opens with what stint why finds', 'server.html', async () => {
  assert.equal((await sections())[0], 'Findings');
  const {findings} = jsonOf('why server.stint');
  assert.deepEqual((await texts('#findings .share')).slice(0, findings.length), findings.map(({share}) => `${Math.round(100 * share)}%`));
  assert.match(await text('#findings li'), /Waiting for a lock in "look up", held in "reload index"/);
  assert.match(await text('#typical'), /mean of the middle half/);
  assert.match(await text('#argument-keys'), /: id, tenant\.$/);
  await click('#findings button', 'Statistics');
  assert.equal(await text('#scope-details h3'), 'look up');
  assert.ok(await isInView('#scope-details .histogram'));
  await click('#others-section .switch button', 'Waits');
  assert.equal(await text('#others tbody tr'), 'look up lock reload index 4 16.0 ms');
});

pageTest('a training run says why its GPU is idle, and each step leads to the timeline', 'train.html', async () => {
  assert.match(await text('#findings'), /"next_batch"/);
  const {steps} = jsonOf('report train.stint');
  assert.equal(await count('#step-chart .column'), steps.length);
  assert.deepEqual((await attributes('#steps td:nth-child(3)', 'title')).map(integer), steps.slice(0, 10).map(({ns}) => ns));
  await click('#steps .link', '4');
  assert.ok(await isInView('#timeline'));
  const [from, to] = await page.evaluate(() => new URLSearchParams(location.hash.slice(1)).get('span').split('_').map(Number));
  const step = steps.find((each) => each.step === 4);
  assert.ok(Math.abs(from + to - 2 * step.start_ns - step.ns) <= 2);
});

pageTest('rows by argument have a column for the key', 'by.html', async () => {
  await fill('#scopes-filter', 't1');
  assert.deepEqual((await texts('#scopes th')).slice(0, 3), ['Scope', 'tenant', 'Calls']);
  assert.equal(await text('#scopes tbody tr').then((row) => row.split(' ').slice(0, 3).join(' ')), 'search t1 100');
  assert.equal(await text('#scope-details h3'), 'search [tenant=t1]');
});

pageTest('a trace from clang lists its costliest headers, templates and functions unasked', 'clang.html', async () => {
  assert.deepEqual(await names('build'), ['big.h', 'vector', 'small.h']);
  await click('#build-section .switch button', 'Templates');
  assert.deepEqual(await names('build'), ['std::vector<int>']);
  await click('#build-section .switch button', 'Functions');
  assert.deepEqual(await names('build'), ['main']);
});

pageTest('a job names its straggler, shows it in every step, and keeps every notice', 'job.html', async () => {
  assert.equal(await text('h1'), "6 of a job's 8 ranks");
  assert.match(await text('#findings'), /straggler among these is rank 3.* "load"/);
  const {notices} = jsonOf('report job').job;
  assert.ok(notices.length > 0);
  assert.deepEqual((await texts('#notices li')).slice(0, notices.length), notices);
  assert.ok((await texts('#thread option')).some((label) => label.startsWith('rank 3/main')));
  assert.equal(await text('#rank-grid .straggler'), 'Rank 3');
  await page.focus('#rank-grid .plot');
  await press('ArrowDown', 'ArrowDown', 'ArrowRight');
  assert.match(await tooltip(), /^Rank 2, step \d+ In collectives 25\.0 ms Last rank 3$/);
  await press('ArrowDown');
  assert.match(await tooltip(), /^Rank 3, .* Late by 15\.0 ms/);
  await click('#findings button', 'See a step of two ranks');
  assert.match(await text('#moment option:checked'), /of rank 3, and one of rank 0/);
  assert.deepEqual((await texts('#moment-note code')).map((command) => command.split(' ').slice(2, 5).join(' ')),
                   ['rank3.stint -o rank3.pftrace', 'rank0.stint -o rank0.pftrace']);
  await pick('#moment', 'All of rank 1');
  await fill('#find', 'compute');
  await press('Enter');
  assert.match(await text('#call-details'), /^compute rank 1 · main /);
});

pageTest('the picture of ranks tints just the last rank of each step, by the figure in the table', 'gpus.html', async () => {
  const {steps} = jsonOf('report gpu0.stint gpu1.stint').job;
  const tinted = await page.$eval('#rank-grid canvas', (canvas) => {
    const {data} = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height);
    return [...data].filter((_, i) => i % 4 === 3).map((alpha) => alpha > 14);
  });
  assert.ok(tinted.includes(true));
  tinted.forEach((isTinted, i) => assert.ok(!isTinted || steps[i % steps.length].last_rank === Math.floor(i / steps.length)));
  const drawn = await page.$eval('#data', (data) => JSON.parse(data.textContent).job.grid.steps);
  assert.deepEqual(drawn.map(({late_ns}) => late_ns), steps.map(({late_ns}) => late_ns));
});

pageTest("a job's page has the overview of its devices, and the steps of each rank", 'gpus.html', async () => {
  const report = (words) => String(execSync(`stint report gpu0.stint gpu1.stint ${words}`)).replace(/\s+/g, ' ');
  assert.match(await text('#overview'), /which lost most of the 2, worked for /);
  assert.ok(report('').includes(await text('#overview')));
  assert.match(report('--view steps'), /For those of a rank, report its file alone/);
  for (const rank of [1, 0]) {
    await click('#steps-section .switch button', `Rank ${rank}`);
    const {steps} = jsonOf(`report gpu${rank}.stint`);
    assert.deepEqual((await attributes('#steps td:nth-child(3)', 'title')).map(integer), steps.slice(0, 10).map(({ns}) => ns));
    await click('#steps .link', '4');
    assert.match(await text('#moment option:checked'), new RegExp(`rank ${rank}|^Finding`));
  }
});

pageTest('without arguments, a page has no table of collectives and no size of a copy', 'bare.html', async () => {
  const holds = (file) => ['"Collectives"', '["bytes",'].map((part) => readFileSync(file, 'utf8').includes(part));
  assert.deepEqual([holds('gpus.html'), holds('bare.html')], [[true, true], [false, false]]);
  assert.equal(await text('#argument-keys'), 'This page holds no values of arguments.');
});

pageTest('a diff has the verdicts, a flame graph of differences and both histograms', 'diff.html', async () => {
  assert.deepEqual(await sections(), ['Verdicts', 'Flame graph', 'Changes']);
  assert.match(await text('#findings .bad h3'), /^Gate failed/);
  const changes = jsonOf('diff train.stint slower.stint').scopes;
  const change = (name) => `+${(100 * changes.find((row) => row.name === name).change).toFixed(1)}%`;
  assert.equal(await text(`${frame('optimizer')} span`), change('optimizer'));
  const strength = (name) => page.$eval(frame(name), (each) => Number(each.style.getPropertyValue('--strength')));
  assert.deepEqual([await strength('optimizer'), await strength('forward')], [1, 0]);

  await click(frame('adam'));
  assert.equal(await text('#change-details h3'), 'adam');
  assert.equal(await count('#change-details .histogram'), 2);
  const bars = async (side) => (await attributes(`#change-details .${side} .column`, 'aria-label')).map((label) => label.split(/from|to/).map(integer));
  const [before, after] = [await bars('before'), await bars('after')];
  assert.deepEqual([before, after].map((side) => sum(side.map(([calls]) => calls))), [60, 60]);
  assert.equal(after[0][1], 4 * before[0][1]);
});
