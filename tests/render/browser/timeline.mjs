// The timeline, on html_samples.cc's server: request 49 waits 4 ms for a lock, from 490 ms on.
import assert from 'node:assert/strict';
import {boxOf, click, fill, goBack, isInView, page, pageTest, pick, pointOf, press, settle, text, texts, tooltip} from './harness.mjs';

export async function inView() {
  await settle();
  return text('#span');
}

// The colour at a share of the canvas's width, and some pixels from its top.
const pixel = (share, y) => page.$eval('#timeline canvas', (canvas, x, top) => {
  const copy = new OffscreenCanvas(1, 1).getContext('2d');
  copy.drawImage(canvas, -Math.round(x * canvas.width), -top);
  return [...copy.getImageData(0, 0, 1, 1).data].slice(0, 3);
}, share, y);

pageTest('a finding leads to its example, with the arguments, states and arrows', 'server.html', async () => {
  await pick('#moment', 'All of it');
  assert.equal(await inView(), '1.99 s in view');
  await click('#findings button', 'See an example');
  assert.ok(await isInView('#timeline'));
  assert.equal(await inView(), '5.70 ms in view');
  assert.match(await text('#call-details'), /^search Requests Took 4\.60 ms .*tenant=t\d+ Taken up in working on search$/);

  await click('#call-details .link', 'working on');
  await press('ArrowDown');
  assert.match(await text('#call-details'), /^look up worker \(43\) Took 4\.30 ms .* On CPU 300 µs Blocked 4\.00 ms .*Inside working on search/);
  await press('ArrowUp', 'ArrowUp');
  assert.equal(await text('#call-details h3'), 'blocked: lock, held in "reload index"');
  await goBack();
  assert.equal(await inView(), '1.99 s in view');
});

pageTest('the timeline draws calls where they lie, and zooms, pans and searches', 'server.html#span=490000000_495000000&call=none', async () => {
  const [x] = await pointOf('#timeline');
  const {top} = await boxOf('#timeline');
  const FIRST_ROW_Y = 45;
  assert.equal(await inView(), '5.00 ms in view');
  const WHITE = [255, 255, 255];
  assert.notDeepEqual(await pixel(0.91, FIRST_ROW_Y), await pixel(0.93, FIRST_ROW_Y));
  assert.deepEqual(await pixel(0.99, FIRST_ROW_Y), WHITE);
  await page.mouse.move(x, top + FIRST_ROW_Y + 4);
  assert.match(await tooltip(), /^search Took 4\.60 ms Began at 490\.000 ms/);
  await page.mouse.click(x, top + FIRST_ROW_Y + 4);
  assert.match(await text('#call-details .arguments'), /id=49/);

  await page.mouse.down();
  await page.mouse.move(x - 500, top + FIRST_ROW_Y + 4, {steps: 2});
  await page.mouse.up();
  await settle();
  assert.notDeepEqual(await pixel(0.45, FIRST_ROW_Y), await pixel(0.55, FIRST_ROW_Y));
  await press('+');
  assert.equal(await inView(), '2.50 ms in view');
  await page.waitForFunction(() => !location.hash.includes('490000000_495000000'));
  await page.reload();
  assert.equal(await inView(), '2.50 ms in view');

  await fill('#find', 'id=120 ');
  assert.match(await text('#found'), /^1 call /);
  await press('Enter');
  assert.match(await text('#call-details'), /Took 600 µs Began at 1\.200000 s/);
});

pageTest('a kernel leads to its launch, and a scope to its longest call', 'train.html', async () => {
  assert.ok((await texts('#moment option')).some((title) => title.startsWith('A typical step')));
  await fill('#find', 'fused_adam');
  await press('Enter');
  assert.match(await text('#call-details'), /Device \d, stream 7 .*Launched by step optimizer adam cudaLaunchKernel$/);
  await fill('#scopes-filter', 'next_batch');
  const longest = await text('#scopes td:last-child');
  await click('#scope-details .link', 'Its longest call');
  assert.ok((await text('#call-details')).startsWith(`next_batch main (42) Took ${longest}`));
});
