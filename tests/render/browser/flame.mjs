// The flame graph, and what it chooses in the tables.
import assert from 'node:assert/strict';
import {assertWidth, attributes, click, count, expected, fill, frame, goBack, hover, integer, isFocused, isInView, named,
        names, page, pageTest, pick, press, sum, text, texts, tooltip} from './harness.mjs';

const total = (name) => named(expected.scopes, name).total_ns;
const covered = total('step') + total('load_batch');

pageTest('the flame graph zooms, searches and changes thread', 'train.html', async () => {
  await assertWidth('forward', total('forward') / covered);
  await click(frame('forward'));
  await assertWidth('attention', total('attention') / total('forward'));
  assert.equal(await count(frame('backward')), 0);
  assert.equal(await text('#scope-details h3'), 'forward');
  await page.reload();
  await assertWidth('forward', 1);
  await click('#unzoom');
  await hover(frame('backward'));
  assert.match(await tooltip(), /^backward Calls 60 /);

  await press('/');
  await page.keyboard.type('MatMul ');
  assert.deepEqual(await attributes('.frame.match', 'aria-label'), Array(4).fill('matmul'));
  assert.ok((await text('#matches')).startsWith(`4 paths, ${(100 * total('matmul') / covered).toFixed(1)}%`));
  await press('Enter');
  await assertWidth('matmul', 1);
  await fill('#search', 'tokenize');
  assert.deepEqual(await attributes('.frame.match', 'aria-label'), ['tokenize']);

  await pick('#thread', 'loader (43)');
  await assertWidth('load_batch', 1);
  assert.deepEqual(await names('scopes'), ['load_batch', 'tokenize', 'merge_pairs', 'read_shard', 'collate']);
});

pageTest('the keyboard works the flame graph and the table, and keeps the focus', 'train.html', async () => {
  await page.focus('#flame');
  await press('ArrowDown', 'ArrowDown', 'ArrowRight', 'Enter');
  await assertWidth('forward', 1);
  await press('Backspace');
  await assertWidth('step', 1);
  await page.focus('#unzoom');
  await press('Enter');
  assert.equal(await count(frame('load_batch')), 1);
  assert.ok(await isFocused('#flame'));
  await page.focus('#scopes tr[tabindex="0"]');
  await press('ArrowDown');
  assert.equal(await text('#scope-details h3'), expected.scopes[1].name);
  await page.focus('#scopes .more button');
  await press('Enter');
  assert.equal(await text('#scopes .more'), `All ${expected.scopes.length} scopes`);
  assert.ok(await isFocused('#scopes .more'));
});

pageTest('a path of a name that has several shows its own figures', 'train.html', async () => {
  await click(frame('mlp'));
  await click(frame('matmul'));
  const place = expected.tree.findIndex(({name}) => name === 'mlp');
  const path = named(expected.tree.slice(place), 'matmul');
  const percentiles = async () => (await attributes('#scope-details .figures div', 'title')).slice(0, 3).map(integer);
  assert.match(await text('#scope-details'), /360 calls Only in step › forward › mlp\./);
  assert.deepEqual(await percentiles(), [path.p50_ns, path.p90_ns, path.p99_ns]);
  assert.equal(sum((await attributes('#scope-details .column', 'aria-label')).map((label) => parseInt(label))), 360);
  await click('#scope-details .path button');
  assert.match(await text('#scope-details'), /2,160 calls All 4 paths together/);
  assert.equal((await percentiles())[2], named(expected.scopes, 'matmul').p99_ns);
});

pageTest('a frame wins over a filter, and its row is shown wherever it ranks', 'train.html', async () => {
  await fill('#scopes-filter', 'gelu ');
  assert.deepEqual((await names('scopes')).sort(), ['gelu', 'gelu_grad']);
  await click(frame('collate'));
  assert.equal(await text('#scope-details h3'), 'collate');
  assert.deepEqual((await names('scopes')).slice(10), ['collate']);
  assert.equal(await text('#scopes [aria-current="true"] td'), 'collate');
});

pageTest('kernels are the leaves of the GPU graph, and each is a link from the scopes around it', 'train.html', async () => {
  await click('#measure [value=gpu]');
  await assertWidth('forward', named(expected.scopes, 'forward').gpu_ns / named(expected.scopes, 'step').gpu_ns);
  assert.equal(await count(frame('cudaLaunchKernel')), 0);
  assert.equal((await names('scopes'))[0], 'step');
  assert.ok(!(await names('scopes')).includes('cudaLaunchKernel'));
  await fill('#search', 'fused_adam');
  await press('Enter');
  await assertWidth('fused_adam<float>', 1);
  assert.equal(await text('#op-details h3'), 'fused_adam<float>');

  await click('#scopes td', 'step');
  await click('#scope-details .items > button');
  assert.deepEqual((await texts('#scope-details .items .link')).sort(), expected.device_ops.map(({name}) => name).sort());
  await click('#scope-details .items .link', 'softmax');
  assert.equal(await text('#op-details h3'), 'softmax_warp<half, 10>');
  assert.ok(await isInView('#op-details .histogram'));
});

pageTest('Back undoes a zoom and nothing else', 'train.html', async () => {
  await click(frame('forward'));
  await click('#theme');
  await click('#scopes th button', 'Self');
  await goBack();
  assert.equal(await count(frame('backward')), 1);
  assert.deepEqual(await attributes('html', 'data-theme'), ['dark']);
  assert.equal(await text('#scopes th[aria-sort]'), 'Self');
});

pageTest('any of 50,000 paths can be found', 'wide.html', async () => {
  assert.match(await text('#scopes .more'), /10 of 50,000 scopes/);
  await fill('#search', 'callee 123.45.');
  assert.equal(await count('.frame.rest.match'), 1);
  await press('Enter');
  await assertWidth('callee 123.45.', 1);
  assert.equal((await attributes('#scope-details .figures div', 'title'))[0], '545 ns');
});
