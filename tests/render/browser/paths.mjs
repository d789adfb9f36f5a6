// One name on several paths and threads, and sampled functions, as in html_samples.cc's PlayPaths().
import assert from 'node:assert/strict';
import {assertWidth, boxOf, click, count, fill, frame, pageTest, pick, press, text} from './harness.mjs';

const longest = async () => (await text('#scope-details')).match(/Its longest call in the timeline: (\S+ \S+)/)?.[1];

pageTest('the longest call is one of the chosen path and thread', 'paths.html', async () => {
  await fill('#search', 'leaf');
  await press('Enter');
  assert.equal(await longest(), '5.00 ms');
  await press('Enter');
  assert.equal(await longest(), '4.00 µs');
  await click('#scope-details .link', 'Its longest call');
  assert.match(await text('#call-details'), /Inside second/);
  await pick('#thread', 'worker');
  await fill('#scopes-filter', 'leaf');
  assert.equal(await longest(), '2.00 µs');
});

pageTest("the longest call has the chosen row's values", 'sizes.html', async () => {
  await fill('#scopes-filter', 'small');
  assert.equal(await longest(), '4.00 µs');
});

pageTest('sampled functions lie under their scope, and take their width from its self time', 'paths.html', async () => {
  for (const [name, ms] of [['second', 10.004], ['app+0x10', 3], ['app+0x20', 2], ['app+0x30', 1]]) await assertWidth(name, ms / 20);
  await click(frame('app+0x20'));
  assert.equal(await text('#scope-details h3'), 'second');
  await pick('#thread', 'main');
  await assertWidth('app+0x10', 3 / 16);
  await pick('#thread', 'worker');
  assert.equal(await count('.frame.function'), 0);
});

pageTest('in a narrow window, the menu of threads leaves most of the top bar to the sections', 'gpus.html', async () => {
  assert.ok((await boxOf('#jumps')).width > 2 * (await boxOf('#thread')).width);
}, {width: 390, height: 700});
